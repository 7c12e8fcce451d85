#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/cures.h"
#include "tool/base/message.h"
#include "tool/profile/dw/libdw.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct image {
    Dwfl_Callbacks callbacks;
    char *debug_path;
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    struct symbols functions, stubs, variables;
    struct sources *sources;
    const char *why_no_sources;
    Dwarf_Addr debug_bias;
    bool has_functions, has_variables;
    const Elf_Data *frame_index; /* .eh_frame_hdr */
    uint64_t frame_index_address;
};

/* The CRC-32 that .gnu_debuglink holds. */
static uint32_t checksum_of(int fd)
{
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    unsigned char block[1 << 16];
    for (ssize_t got; (got = read(fd, block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < got; i++)
            sum = table[(sum ^ block[i]) & 0xff] ^ sum >> 8;
    return ~sum;
}

static int open_with_checksum(const char *path, uint32_t checksum)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || checksum_of(fd) == checksum)
        return fd;
    close(fd);
    return -1;
}

/* Looks where gdb does. libdw's own search would also load the debuginfod client. */
static int find_debug_file(Dwfl_Module *module, void **image, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    int fd =
        libdw.dwfl_build_id_find_debuginfo(module, image, name, base, path, link, checksum, found);
    if (fd >= 0 || !link || !checksum)
        return fd;
    const char *debug_path = ((struct image *)*image)->debug_path;
    int folder = folder_length(path), own = (int)strcspn(debug_path, ":");
    char *places[] = {must_format("%.*s%s", folder, path, link),
                      must_format("%.*s.debug/%s", folder, path, link),
                      must_format("%.*s/%s", own, debug_path, link),
                      must_format(SYSTEM_DEBUG_FOLDER "%.*s%s", folder, path, link)};
    for (size_t i = 0; i < COUNT_OF(places) && fd < 0; i++) {
        fd = open_with_checksum(places[i], checksum);
        if (fd >= 0)
            *found = must_format("%s", places[i]);
    }
    for (size_t i = 0; i < COUNT_OF(places); i++)
        free(places[i]);
    return fd;
}

static void find_frame_index(struct image *image)
{
    GElf_Phdr segment;
    for (int i = 0; libdw.gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        image->frame_index = libdw.elf_getdata_rawchunk(image->elf, (int64_t)segment.p_offset,
                                                        segment.p_filesz, ELF_T_BYTE);
        image->frame_index_address = segment.p_vaddr;
    }
}

struct image *image_open(int fd, const char *path, const char *debug_folder, const char **problem)
{
    if (!libdw_load()) {
        static char storage[96];
        struct text message = TEXT_OVER(storage);
        text_put(&message, "libdw.so.1 is missing. ");
        cure_install(LIBRARY_DW, &message);
        *problem = message.data;
        close(fd);
        return NULL;
    }
    struct image *image = must_alloc(1, sizeof *image);
    image->debug_path = debug_folder ? realpath(debug_folder, NULL) : NULL;
    must_append(&image->debug_path, ":", SYSTEM_DEBUG_FOLDER);
    image->callbacks =
        (Dwfl_Callbacks){.find_debuginfo = find_debug_file, .debuginfo_path = &image->debug_path};
    image->session = libdw.dwfl_begin(&image->callbacks);
    image->module = libdw.dwfl_report_elf(image->session, path, path, fd, 0, true);
    if (!image->module) {
        close(fd);
        image_close(image);
        return NULL;
    }
    libdw.dwfl_report_end(image->session, NULL, NULL);
    void **user_data;
    libdw.dwfl_module_info(image->module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    *user_data = image;
    GElf_Addr bias;
    image->elf = libdw.dwfl_module_getelf(image->module, &bias);
    find_frame_index(image);
    return image;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    sources_close(image->sources);
    symbols_free(&image->functions);
    symbols_free(&image->stubs);
    symbols_free(&image->variables);
    libdw.dwfl_end(image->session);
    free(image->debug_path);
    free(image);
}

bool image_build_id(struct image *image, struct build_id *id)
{
    const unsigned char *bytes;
    GElf_Addr address;
    int size = libdw.dwfl_module_build_id(image->module, &bytes, &address);
    if (size <= 0 || size > BUILD_ID_MAX)
        return false;
    *id = (struct build_id){.size = (uint8_t)size};
    memcpy(id->bytes, bytes, id->size);
    return true;
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
    GElf_Phdr segment;
    for (int i = 0; libdw.gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

/* Of aliases, the one that a programmer would write: malloc, not __libc_malloc. */
static size_t preference_of(const char *name)
{
    return SIZE_MAX - (strspn(name, "_") << 20) - strcspn(name, "@");
}

/* Assembly often leaves out the size. $x and .L1 are the assembler's own marks. */
static uint64_t room_for_label(Elf *elf, GElf_Word index, const GElf_Sym *entry, const char *name)
{
    GElf_Shdr section;
    bool is_in_code = libdw.gelf_getshdr(libdw.elf_getscn(elf, index), &section) &&
                      section.sh_flags & SHF_EXECINSTR && entry->st_value >= section.sh_addr;
    return is_in_code && *name != '$' && !after_prefix(name, ".L")
               ? growth(entry->st_value, section.sh_addr + section.sh_size)
               : 0;
}

/* libdw's own look-up goes through the whole table for each address. */
static void read_symbols(struct image *image, struct symbols *symbols, unsigned types)
{
    int count = libdw.dwfl_module_getsymtab(image->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        Elf *elf;
        const char *name =
            libdw.dwfl_module_getsym_info(image->module, i, &entry, &address, &section, &elf, NULL);
        if (!name || !*name || section == SHN_UNDEF || !(types >> GELF_ST_TYPE(entry.st_info) & 1))
            continue;
        uint64_t size = entry.st_size ? entry.st_size : room_for_label(elf, section, &entry, name);
        if (size)
            symbols_add(symbols,
                        (struct symbol){.start = address,
                                        .size = size,
                                        .name = name,
                                        .layer = entry.st_size ? LAYER_OF_SIZED : LAYER_OF_LABELS,
                                        .preference = preference_of(name)});
    }
    symbols_end_labels(symbols);
    symbols_sort(symbols);
}

/* The start of the last function that the unwind table has up to an address, or 0. The index has
 * the one layout that linkers write: three words, then two for each function. */
static uint64_t start_by_unwind_table(const struct image *image, uint64_t address)
{
    const uint8_t layout[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                              DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const Elf_Data *index = image->frame_index;
    int32_t offset;
    if (!index || index->d_size < 3 * sizeof offset || memcmp(index->d_buf, layout, 4) != 0)
        return 0;
    uint64_t found = 0;
    for (size_t low = 0, high = (index->d_size / sizeof offset - 3) / 2; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&offset, (char *)index->d_buf + (3 + 2 * middle) * sizeof offset, sizeof offset);
        uint64_t start = image->frame_index_address + (uint64_t)(int64_t)offset;
        if (start <= address) {
            found = start;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

/* A label does not reach into the next function, whose own symbol may have been stripped. */
static const struct symbol *function_around(struct image *image, uint64_t address)
{
    if (!image->has_functions) {
        go_functions_read(&image->functions, image->elf);
        read_symbols(image, &image->functions,
                     1 << STT_FUNC | 1 << STT_GNU_IFUNC | 1 << STT_NOTYPE);
        stubs_read(&image->stubs, image->elf, &image->functions);
        image->has_functions = true;
    }
    const struct symbol *stub = symbols_around(&image->stubs, address);
    const struct symbol *function = stub ? stub : symbols_around(&image->functions, address);
    bool is_label = function && function->layer == LAYER_OF_LABELS;
    return is_label && start_by_unwind_table(image, address) > function->start ? NULL : function;
}

const char *image_function(struct image *image, uint64_t address)
{
    const struct symbol *function = function_around(image, address);
    return function ? function->name : NULL;
}

uint64_t image_function_start(struct image *image, uint64_t address)
{
    uint64_t start = start_by_unwind_table(image, address);
    const struct symbol *function = function_around(image, address);
    if (function) /* gcc gives a static program no index, and assembly may have no table */
        start = MAX_OF(start, function->start);
    return start ? start : address;
}

static const struct symbols *variables_of(struct image *image)
{
    if (!image->has_variables)
        read_symbols(image, &image->variables, 1 << STT_OBJECT);
    image->has_variables = true;
    return &image->variables;
}

const char *image_variable(struct image *image, uint64_t address, uint64_t *offset)
{
    const struct symbol *variable = symbols_around(variables_of(image), address);
    *offset = variable ? address - variable->start : 0;
    return variable ? variable->name : NULL;
}

uint64_t image_variable_address(struct image *image, const char *name)
{
    const struct symbols *variables = variables_of(image);
    for (size_t i = 0; i < variables->count; i++) {
        const char *rest = after_prefix(variables->list[i].name, name);
        if (rest && (!*rest || *rest == '@'))
            return variables->list[i].start;
    }
    return 0;
}

uint64_t image_code_shift(const struct image *image)
{
    GElf_Phdr segment;
    for (int i = 0; libdw.gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            return segment.p_vaddr - segment.p_offset;
    return 0;
}

Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (libdw.elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = libdw.elf_nextscn(elf, section));) {
        const char *own = libdw.gelf_getshdr(section, header)
                              ? libdw.elf_strptr(elf, names, header->sh_name)
                              : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

/* libdw passes over a section that it cannot unpack, and leaves it as it is. */
static bool is_packed_with_zstd(Elf *elf)
{
    enum { PACKED_WITH_ZSTD = 2 };
    static const char *const needed[] = {".debug_info", ".debug_abbrev", ".debug_line",
                                         ".debug_str"};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        GElf_Shdr header;
        GElf_Chdr packing;
        Elf_Scn *section = section_named(elf, needed[i], &header);
        if (section && libdw.gelf_getchdr(section, &packing) && packing.ch_type == PACKED_WITH_ZSTD)
            return true;
    }
    return false;
}

/* Returns why there are none, or NULL. */
static const char *open_sources(struct image *image)
{
    Dwarf *dwarf = libdw.dwfl_module_getdwarf(image->module, &image->debug_bias);
    const char *debug_file = NULL;
    GElf_Shdr header;
    if (is_packed_with_zstd(dwarf ? libdw.dwarf_getelf(dwarf) : image->elf))
        return "has its debug information packed with zstd, which this libdw cannot read. Run "
               "'objcopy --decompress-debug-sections' on it";
    libdw.dwfl_module_info(image->module, NULL, NULL, NULL, NULL, NULL, NULL, &debug_file);
    if (!dwarf && (debug_file || section_named(image->elf, ".debug_info", &header)))
        return "has debug information that this libdw cannot read";
    if (!dwarf)
        return "has no debug information. Build it with -g, or install its debug package";
    image->sources = sources_open(dwarf);
    return NULL;
}

void image_source(struct image *image, uint64_t address, struct source *source)
{
    if (!image->sources && !image->why_no_sources)
        image->why_no_sources = open_sources(image);
    *source = (struct source){.problem = image->why_no_sources};
    if (image->sources)
        sources_find(image->sources, address - image->debug_bias, source);
    if (symbols_around(&image->stubs, address)) /* the linker made it, from no source */
        source->problem = NULL;
}

struct unwind_rule *image_unwind_rule(struct image *image, uint64_t address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *table = libdw.dwfl_module_eh_cfi(image->module, &bias);
    struct unwind_rule *rule = table ? unwind_rule_from(table, address - bias) : NULL;
    if (rule)
        return rule;
    table = libdw.dwfl_module_dwarf_cfi(image->module, &bias);
    return table ? unwind_rule_from(table, address - bias) : NULL;
}
