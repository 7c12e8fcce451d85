#include "tool/base/names.h"

#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"

bool names_add(const char *name, void *context)
{
    struct names *names = context;
    APPEND_TO(names->items, names->count) = must_format("%s", name);
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void names_sort(struct names *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
}

void names_free(struct names *names)
{
    while (names->count)
        free(names->items[--names->count]);
    free(names->items);
}
