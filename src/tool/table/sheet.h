/* sheet.h: a table with a line for each group. Knows which columns there are, and their cells. */
#pragma once

#include <stdio.h>

#include "tool/merge/measure.h"

struct sheet_line {
    const char *label;
    const struct group *group;
    bool is_sum;           /* of other lines, whose threads are not alike */
    double rank_imbalance; /* of a region, or 0 */
};

struct sheet {
    const char *heading; /* over the labels */
    const struct metrics *metrics;
    const struct group *total; /* decides which columns there are */
    unsigned keys;
    bool by_choice; /* the user named the keys */
    const struct sheet_line *lines;
    size_t line_count;
    struct groups compared; /* if two or more: their min, mean and max end the table */
};

/* Which marks a sheet used, so that they get explained. */
enum sheet_marks {
    MARK_ESTIMATE = 1 << 0,
    MARK_PARTIAL = 1 << 1,
};

unsigned sheet_print(const struct sheet *sheet, FILE *out);
