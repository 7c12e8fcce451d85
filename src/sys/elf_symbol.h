/* elf_symbol.h: one function's name from an ELF file, with no library and no mapping, which a file
 * that shrinks would turn into SIGBUS. Async-signal-safe. */
#pragma once

#include "sys/base.h"

enum { ELF_SYMBOL_SCRATCH_SIZE = 24 * 1024 };

/* Names the function that starts at address, as the file itself counts addresses. The name is empty
 * if there is none, if it does not fit, or if the table is too long to search quickly. scratch has
 * ELF_SYMBOL_SCRATCH_SIZE bytes, and is aligned. */
void elf_function_name(char *name, size_t size, const char *path, uint64_t address, void *scratch);
