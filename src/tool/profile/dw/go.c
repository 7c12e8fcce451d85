/* go.c: the table of functions that Go's runtime needs, and so a stripped program still has. The
 * layout is that of Go 1.18 and later. */
#include "tool/profile/dw/libdw.h"

struct go_header {
    uint32_t magic;
    uint8_t padding[3], word_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, values, functions; /* offsets in the section */
};

/* An entry of the list, with the first word of the next; a last start closes the list. At the
 * offset details stands the start again, and then the offset of the name. */
struct go_function {
    uint32_t start, details, next_start;
};

static bool read_at(const Elf_Data *data, uint64_t offset, void *to, size_t size)
{
    bool fits = offset <= data->d_size && size <= data->d_size - offset;
    if (fits)
        memcpy(to, (const char *)data->d_buf + offset, size);
    return fits;
}

static const char *string_at(const Elf_Data *data, uint64_t offset)
{
    const char *string = (const char *)data->d_buf + MIN_OF(offset, data->d_size);
    return offset < data->d_size && memchr(string, '\0', data->d_size - offset) ? string : NULL;
}

void go_functions_read(struct symbols *functions, Elf *elf)
{
    GElf_Shdr section;
    struct go_header header;
    const Elf_Data *data = libdw.elf_getdata(section_named(elf, ".gopclntab", &section), NULL);
    if (!data || !data->d_buf || section_named(elf, ".symtab", &section) ||
        !read_at(data, 0, &header, sizeof header) || (header.magic | 1) != 0xfffffff1 ||
        header.word_size != sizeof(uint64_t) || !header.text_start)
        return;
    for (uint64_t i = 0; i < header.function_count; i++) {
        struct go_function function;
        uint32_t name_offset;
        if (!read_at(data, header.functions + i * 2 * sizeof(uint32_t), &function,
                     sizeof function) ||
            !read_at(data, header.functions + function.details + sizeof function.start,
                     &name_offset, sizeof name_offset))
            return;
        const char *name = string_at(data, header.names + name_offset);
        if (name)
            symbols_add(functions,
                        (struct symbol){.start = header.text_start + function.start,
                                        .size = growth(function.start, function.next_start),
                                        .name = name,
                                        .layer = LAYER_OF_SIZED});
    }
}
