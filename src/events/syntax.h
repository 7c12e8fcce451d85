/* syntax.h: cutting a list into its events, without knowing any of them. */
#pragma once

#include "events/scan.h"

struct list_item {
    struct span text;
    unsigned group;              /* which {group} it stands in, from 1; or 0 */
    struct span group_modifiers; /* what follows that group's } */
};

/* Start with the list in `at` and the rest zeroed. */
struct list_reader {
    const char *at;
    unsigned groups;
    bool in_group;
    struct span group_modifiers;
    const char *fault; /* what is wrong at `at`, once list_read has returned false; else NULL */
};

/* False at the end of the list, or at a fault. */
bool list_read(struct list_reader *reader, struct list_item *item);

/* The slash that closes the terms which start after this one, or NULL. */
const char *closing_slash(const char *opening);
