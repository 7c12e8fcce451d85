/* symbols.h: names for ranges of addresses, and the lists of them that are not in ELF files. */
#pragma once

#include "sys/base.h"

struct symbol {
    uint64_t start, size; /* a size of 0 reaches to the next symbol */
    const char *name;
    size_t preference; /* among those with one start, the highest wins */
};

/* All zeros is empty. */
struct symbols {
    struct symbol *list;
    size_t count;
    char *text; /* owned, and holding the names; or NULL */
};

void symbols_add(struct symbols *symbols, struct symbol symbol);

/* After the last symbols_add. */
void symbols_sort(struct symbols *symbols);
const struct symbol *symbols_around(const struct symbols *symbols, uint64_t address);
const char *symbols_find(const struct symbols *symbols, uint64_t address); /* its name */
void symbols_free(struct symbols *symbols);

/* From a JIT's /tmp/perf-PID.map, unless that is older than the process or another user's. */
void symbols_read_jit_map(struct symbols *symbols, uint32_t pid, uint32_t owner,
                          uint64_t started_unix_ns);
void symbols_read_kernel(struct symbols *symbols);

/* A C++, Rust or Fortran name as it is written in source, and any other as it is. Free it. */
char *symbol_demangle(const char *name);

/* A demangled name without its return type, its arguments, and the suffix of a compiler's clone.
 * Free it. */
char *symbol_shortened(const char *name);

/* What an unnamed pool goes by: its start routine's name, or else its entry. Free it. */
char *routine_name(const char *routine, const char *entry);
