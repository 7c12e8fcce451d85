#include "sys/elf_symbol.h"

#include <elf.h>
#include <string.h>

#include "sys/syscall.h"

enum { LONGEST_TABLE = 8 << 20 }; /* some 350,000 symbols, which take 2 ms */

/* Returns how many items it read. */
static size_t read_items(int fd, void *items, size_t size, size_t count, uint64_t offset)
{
    long length = sys_call(SYS_pread64, fd, items, size * count, offset);
    return length > 0 ? (size_t)length / size : 0;
}

/* The full table, or else the exported names. */
static bool find_tables(int fd, Elf64_Shdr *symbols, Elf64_Shdr *strings, Elf64_Shdr *sections)
{
    Elf64_Ehdr header;
    if (!read_items(fd, &header, sizeof header, 1, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    size_t most = MIN_OF(header.e_shnum, ELF_SYMBOL_SCRATCH_SIZE / sizeof *sections);
    size_t count = read_items(fd, sections, sizeof *sections, most, header.e_shoff);
    const Elf64_Shdr *best = NULL;
    for (const Elf64_Shdr *section = sections; section < sections + count; section++)
        if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !best))
            best = section;
    if (!best || best->sh_link >= count || best->sh_size > LONGEST_TABLE)
        return false;
    *symbols = *best;
    *strings = sections[best->sh_link];
    return true;
}

/* Returns the place of its name among the strings, or 0. */
static uint32_t find_function(int fd, const Elf64_Shdr *table, uint64_t address, Elf64_Sym *symbols)
{
    for (uint64_t done = 0, count = 1; count && done < table->sh_size;
         done += count * sizeof *symbols) {
        size_t bytes = MIN_OF(table->sh_size - done, (uint64_t)ELF_SYMBOL_SCRATCH_SIZE);
        count = read_items(fd, symbols, sizeof *symbols, bytes / sizeof *symbols,
                           table->sh_offset + done);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
            if (symbol->st_value == address && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
                return symbol->st_name;
    }
    return 0;
}

void elf_function_name(char *name, size_t size, const char *path, uint64_t address, void *scratch)
{
    *name = '\0';
    int fd = sys_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return;
    Elf64_Shdr symbols, strings;
    uint32_t place = 0;
    if (find_tables(fd, &symbols, &strings, scratch))
        place = find_function(fd, &symbols, address, scratch);
    size_t length = place ? read_items(fd, name, 1, size, strings.sh_offset + place) : 0;
    if (!memchr(name, '\0', length))
        *name = '\0';
    sys_close(fd);
}
