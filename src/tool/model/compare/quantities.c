#include "tool/model/compare/quantities.h"

#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"

struct quantity *quantities_find(const struct quantities *quantities, const char *name)
{
    for (size_t i = 0; i < quantities->count; i++)
        if (strcmp(quantities->list[i].name, name) == 0)
            return &quantities->list[i];
    return NULL;
}

struct quantity *quantities_get(struct quantities *quantities, const char *name)
{
    struct quantity *found = quantities_find(quantities, name);
    if (found)
        return found;
    APPEND_TO(quantities->list, quantities->count) =
        (struct quantity){.name = must_format("%s", name)};
    return &quantities->list[quantities->count - 1];
}

void quantities_release(struct quantities *quantities)
{
    for (size_t i = 0; i < quantities->count; i++)
        free(quantities->list[i].name);
    free(quantities->list);
}
