/* energy.c: joules and mean watts. Hosts add up; domains never do. */
#include <string.h>

#include "tool/base/figure.h"
#include "tool/base/grid.h"
#include "tool/view/table/table.h"

enum { DOMAIN, SOCKET, HOSTS, JOULES, WATTS, DURATION, ENERGY_COLUMNS };

static bool share_line(const struct energy_total *a, const struct energy_total *b)
{
    return strcmp(a->first->text[COLUMN_DOMAIN], b->first->text[COLUMN_DOMAIN]) == 0 &&
           strcmp(a->first->text[COLUMN_SOCKET], b->first->text[COLUMN_SOCKET]) == 0;
}

static void fill_line(struct grid *grid, size_t line, const struct energy_total *totals,
                      size_t count, bool many_hosts)
{
    double joules = 0, watts = 0;
    uint64_t wall_ns = 0;
    bool measured = false, partial = false;
    for (const struct energy_total *total = totals; total < totals + count; total++) {
        joules += (double)total->microjoules / 1e6;
        watts += energy_watts(total);
        wall_ns = MAX_OF(wall_ns, total->wall_ns);
        measured |= total->measured;
        partial |= total->partial || !total->measured;
    }
    grid_set(grid, line, DOMAIN, totals->first->text[COLUMN_DOMAIN]);
    grid_set(grid, line, SOCKET, totals->first->text[COLUMN_SOCKET]);
    grid_set(grid, line, HOSTS, many_hosts ? figure_commas(count).text : "");
    struct figure sum = figure_format("%.*f J", joules < 10 ? 3 : 2, joules);
    grid_set(grid, line, JOULES, measured ? figure_marked(sum, partial, false).text : "-");
    grid_set(grid, line, WATTS, wall_ns ? figure_format("%.2f W", watts).text : "-");
    grid_set(grid, line, DURATION, wall_ns ? figure_time((double)wall_ns).text : "-");
}

void table_energy(const struct table *table)
{
    static const char *const headings[ENERGY_COLUMNS] = {"energy", "socket",     "hosts",
                                                         "joules", "mean watts", "over"};
    const struct energy *energy = &table->run->energy;
    size_t line_count = 0;
    bool many_hosts = false;
    for (size_t index = 0; index < energy->count; index++) {
        if (index == 0 || !share_line(&energy->totals[index - 1], &energy->totals[index]))
            line_count++;
        many_hosts |= strcmp(energy->totals[index].first->text[COLUMN_HOST],
                             energy->totals[0].first->text[COLUMN_HOST]) != 0;
    }
    if (!line_count)
        return;
    struct grid grid = grid_create(1 + line_count, ENERGY_COLUMNS);
    for (size_t column = 0; column < ENERGY_COLUMNS; column++)
        grid_set(&grid, 0, column, headings[column]);
    for (size_t line = 1, first = 0; line <= line_count; line++) {
        size_t end = first + 1;
        while (end < energy->count && share_line(&energy->totals[first], &energy->totals[end]))
            end++;
        fill_line(&grid, line, energy->totals + first, end - first, many_hosts);
        first = end;
    }
    fputc('\n', table->out);
    grid_print(&grid, table->out);
    grid_destroy(&grid);
}
