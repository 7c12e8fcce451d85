#include "adapters/omp/symbols.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/code_name.h"
#include "sys/hint.h"
#include "sys/syscall.h"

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

static void put_function(struct text *out, const char *symbol, uint64_t offset, demangler *demangle)
{
    bool is_mangled = demangle && after_prefix(symbol, "_Z");
    char *stem = is_mangled ? strndup(symbol, code_name_stem(symbol)) : NULL;
    char *plain = stem ? demangle(stem, NULL, NULL, NULL) : NULL;
    code_name_put(out, symbol, plain, offset);
    free(stem);
    free(plain);
}

/* pcrun looks for a debug file, which is no work for the host. */
static void hint_at_file(const char *path, const char *name)
{
    char hint[NAME_MAX], *whole_path = realpath(path, NULL);
    struct stat status;
    if (whole_path && stat(path, &status) == 0) {
        snprintf(hint, sizeof hint, HINT_UNNAMED_CODE "%lu-%s", status.st_ino, name);
        hint_leave(hint, whole_path);
    }
    free(whole_path);
}

void symbol_describe(char *out, size_t size, const struct module *module, const void *address,
                     demangler *demangle)
{
    uint64_t offset = (uintptr_t)address - module->base;
    const char *path = *module->path ? module->path : "/proc/self/exe";
    const char *file = *module->path ? basename(module->path) : program_invocation_short_name;
    struct image image = map_file(path);
    const char *symbol = image.bytes ? find_function(image, &offset) : NULL;
    struct text name = text_over(out, size);
    if (symbol) {
        put_function(&name, symbol, offset, demangle);
    } else {
        text_format(&name, "%.*s+0x%lx", CODE_NAME_FUNCTION_MAX, file, offset);
        hint_at_file(path, name.data);
    }
    if (image.bytes)
        munmap((void *)image.bytes, image.size);
}
