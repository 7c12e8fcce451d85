/* fields.h: a group as named fields, which the csv and json formats share. */
#pragma once

#include "tool/merge/group.h"

struct field {
    const char *name, *suffix; /* "cpu_ns" and ".max" */
    enum { FIELD_EMPTY, FIELD_TEXT, FIELD_INTEGER, FIELD_REAL } type;
    const char *text;
    wide_count integer;
    double real;
};

typedef void field_visitor(const struct field *field, void *context);

/* Whether these keys give each thread a group of its own, and so need no grouping. */
static inline bool keys_keep_threads(unsigned keys)
{
    return (keys & KEY_THREAD) && !(keys & KEY_REGION);
}

/* The same keys always give the same names, also for a zeroed group. */
void fields_of_group(const struct group *group, const struct metrics *metrics, unsigned keys,
                     field_visitor *visit, void *context);

/* Who a group is: only the fields that its keys settle. */
void fields_of_identity(const struct group *group, unsigned keys, field_visitor *visit,
                        void *context);
