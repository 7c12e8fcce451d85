/* names.h: a growing list of strings. */
#pragma once

#include "sys/base.h"

/* All zeros is empty. */
struct names {
    char **items;
    size_t count;
};

/* Copies name into context, a struct names. Returns true, so that it can serve as a visitor. */
bool names_add(const char *name, void *context);

void names_sort(struct names *names);
void names_free(struct names *names);
