/* symbols.h: names for ranges of addresses, and how those names are shown. */
#pragma once

#include "sys/base.h"

/* Where several cover an address, the highest layer wins, then the latest start, and then the
 * highest preference. */
struct symbol {
    uint64_t start, size;
    const char *name;
    size_t layer, preference;
    size_t index; /* for the list's owner */
};

/* All zeros is empty. */
struct symbols {
    struct symbol *list;
    size_t count;
    struct stretch *stretches; /* of addresses, each with the symbol that wins there */
    size_t stretch_count;
    char *text; /* owned, and holding the names; or NULL */
};

void symbols_add(struct symbols *symbols, struct symbol symbol);

/* A label is a symbol of unknown size. Add it with the largest size that it may have;
 * symbols_end_labels then cuts it off at the next symbol. */
enum { LAYER_OF_LABELS, LAYER_OF_SIZED };
void symbols_end_labels(struct symbols *symbols);

/* After the last change, and before a look-up. */
void symbols_sort(struct symbols *symbols);
const struct symbol *symbols_around(const struct symbols *symbols, uint64_t address);
const char *symbols_find(const struct symbols *symbols, uint64_t address); /* its name */
void symbols_free(struct symbols *symbols);

/* Reads a whole file into symbols->text, returns that, and closes fd. */
char *symbols_read_text(struct symbols *symbols, int fd);
void symbols_read_kernel(struct symbols *symbols);

/* The rest is in spelling.c. Free the results. */

#define STUB_ENDING "@plt"

/* A C++, Rust or Fortran name as it is written in source, and any other as it is. */
char *symbol_demangle(const char *name);

/* A demangled name without its return type, its arguments, and the suffix of a compiler's clone.
 * A script's function loses its file's folder. */
char *symbol_shortened(const char *name);

/* A function's name of any language in at most width bytes, if it can be. What goes first is what
 * tells least: types and folders, and then the outer packages and namespaces. */
char *symbol_fitted(const char *name, size_t width);

/* What an unnamed pool goes by: its start routine's name, or else its entry. */
char *routine_name(const char *routine, const char *entry);
