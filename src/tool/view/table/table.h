/* table.h: the parts of a run's table. Each starts with an empty line, or prints nothing. */
#pragma once

#include "tool/view/report.h"

struct table {
    FILE *out;
    const struct report *report;
    const struct run_summary *run;
    unsigned keys;                      /* from --by, or 0 */
    bool shows_partial, shows_estimate; /* so far */
};

/* groups are heaviest first, and total is their sum. */
void table_groups(struct table *table, struct groups groups, const struct group *total,
                  unsigned keys);
void table_ranks(struct table *table);
void table_regions(struct table *table);
void table_efficiency(const struct table *table);
void table_waits(struct table *table);
void table_energy(const struct table *table);
void table_functions(const struct table *table);

/* Gives the sheet its columns, and prints it. */
struct sheet;
void table_print_sheet(struct table *table, struct sheet *sheet);

/* All of a run's table but its title. */
void table_print_body(struct table *table, bool with_functions);

/* How many of count lines to show. usual is the limit where the user chose nothing. */
size_t table_lines_shown(const struct table *table, size_t count, size_t usual);
