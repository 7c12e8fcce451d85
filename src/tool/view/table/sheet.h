/* sheet.h: lines by columns, in as much of the terminal as there is. */
#pragma once

#include <stdio.h>

#include "tool/model/columns.h"

struct sheet_line {
    const char *label;
    const struct group *group;
    bool is_sum;
};

struct sheet {
    const char *heading; /* over the labels */
    struct line total;
    struct columns columns;
    const struct sheet_line *lines;
    size_t line_count;
    struct groups compared; /* if two or more: their min, mean and max end the table */
};

/* Sets each flag if its mark is in sight, and so needs explaining. */
void sheet_print(const struct sheet *sheet, FILE *out, bool *shows_partial, bool *shows_estimate);
