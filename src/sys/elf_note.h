/* elf_note.h: the notes at the start of an ELF file. Async-signal-safe. */
#pragma once

#include "sys/base.h"

/* Linkers put them within this many bytes. */
enum { ELF_START_SIZE = 4096 };

/* Looks in the first size bytes, which are aligned. Returns the note's value, or NULL. */
const char *elf_find_note(const char *elf, size_t size, const char *owner, uint32_t type,
                          size_t *length);

bool elf_is_go_program(const char *elf, size_t size);
