#include "sys/elf_note.h"

#include <elf.h>
#include <string.h>

static const char *find_in_notes(const char *notes, size_t size, const char *owner, uint32_t type,
                                 size_t *length)
{
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, value = name + ((note.n_namesz + 3UL) & ~3UL);
        at = value + ((note.n_descsz + 3UL) & ~3UL);
        *length = note.n_descsz;
        if (at <= size && note.n_type == type && note.n_namesz > strlen(owner) &&
            memcmp(notes + name, owner, strlen(owner) + 1) == 0)
            return notes + value;
    }
    return NULL;
}

const char *elf_find_note(const char *elf, size_t size, const char *owner, uint32_t type,
                          size_t *length)
{
    const Elf64_Ehdr *header = (const void *)elf;
    if (size < sizeof *header || memcmp(elf, ELFMAG, SELFMAG) != 0 || header->e_phoff > size)
        return NULL;
    Elf64_Phdr segment;
    const char *value = NULL;
    size_t count = MIN_OF(header->e_phnum, (size - header->e_phoff) / sizeof segment);
    for (size_t i = 0; i < count && !value; i++) {
        memcpy(&segment, elf + header->e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_NOTE && segment.p_offset < size)
            value = find_in_notes(elf + segment.p_offset,
                                  MIN_OF(segment.p_filesz, size - segment.p_offset), owner, type,
                                  length);
    }
    return value;
}

bool elf_is_go_program(const char *elf, size_t size)
{
    enum { GO_BUILD_ID = 4 };
    size_t length;
    return elf_find_note(elf, size, "Go", GO_BUILD_ID, &length) != NULL;
}
