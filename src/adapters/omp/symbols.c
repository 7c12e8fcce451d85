#include "adapters/omp/symbols.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/syscall.h"

#define OUTLINED "._omp_fn."

enum {
    LONGEST_FUNCTION = 160 /* so that what tells regions apart, at the end, is never cut */
};

struct image {
    const char *bytes;
    size_t size;
};

static const void *part_of(struct image image, uint64_t offset, uint64_t size)
{
    return offset <= image.size && size <= image.size - offset ? image.bytes + offset : NULL;
}

static const char *find_in_table(struct image image, const Elf64_Shdr *table,
                                 const Elf64_Shdr *strings, uint64_t *offset)
{
    const Elf64_Sym *symbols = part_of(image, table->sh_offset, table->sh_size);
    const char *names = part_of(image, strings->sh_offset, strings->sh_size);
    if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1])
        return NULL;
    for (const Elf64_Sym *at = symbols; at < symbols + table->sh_size / sizeof *at; at++) {
        if (ELF64_ST_TYPE(at->st_info) == STT_FUNC && *offset - at->st_value < at->st_size &&
            at->st_name < strings->sh_size) {
            *offset -= at->st_value;
            return names + at->st_name;
        }
    }
    return NULL;
}

/* Turns an offset in the module into one in the function. */
static const char *find_function(struct image image, uint64_t *offset)
{
    const Elf64_Ehdr *header = part_of(image, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    const Elf64_Shdr *sections =
        part_of(image, header->e_shoff, header->e_shnum * sizeof *sections);
    const char *name = NULL;
    for (unsigned i = 0; sections && i < header->e_shnum && !name; i++)
        if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
            sections[i].sh_link < header->e_shnum)
            name = find_in_table(image, &sections[i], &sections[sections[i].sh_link], offset);
    return name;
}

static struct image map_file(const char *path)
{
    int fd = sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return (struct image){0};
    struct stat status;
    void *bytes = sys_fstat(fd, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    sys_close(fd);
    return bytes == MAP_FAILED ? (struct image){0} : (struct image){bytes, (size_t)status.st_size};
}

/* GCC's f._omp_fn.0 becomes f#0. */
static int put_function(char *out, size_t size, const char *name, demangler *demangle)
{
    size_t length = strcspn(name + !!*name, ".") + !!*name;
    char *mangled = demangle && strncmp(name, "_Z", 2) == 0 ? strndup(name, length) : NULL;
    char *plain = mangled ? demangle(mangled, NULL, NULL, NULL) : NULL;
    int shown = (int)MIN_OF(plain ? strlen(plain) : length, LONGEST_FUNCTION);
    const char *outlined = strstr(name + length, OUTLINED);
    int written =
        snprintf(out, size, "%.*s%s%.32s", shown, plain ? plain : name, outlined ? "#" : "",
                 outlined ? outlined + strlen(OUTLINED) : name + length);
    free(mangled);
    free(plain);
    return written;
}

void symbol_describe(char *out, size_t size, const struct module *module, const void *address,
                     demangler *demangle)
{
    uint64_t offset = (uintptr_t)address - module->base;
    struct image image = map_file(*module->path ? module->path : "/proc/self/exe");
    const char *name = image.bytes ? find_function(image, &offset) : NULL;
    const char *file = *module->path ? basename(module->path) : program_invocation_short_name;
    int length = name ? put_function(out, size, name, demangle)
                      : snprintf(out, size, "%.*s", LONGEST_FUNCTION, file);
    if (offset && length >= 0 && (size_t)length < size)
        snprintf(out + length, size - (size_t)length, "+0x%lx", offset);
    if (image.bytes)
        munmap((void *)image.bytes, image.size);
}
