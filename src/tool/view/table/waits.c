/* waits.c: how each pool's time divides, and then its waits one by one. */
#include <stdlib.h>

#include "tool/base/grid.h"
#include "tool/model/waits.h"
#include "tool/view/table/sheet.h"
#include "tool/view/table/table.h"

enum { POOL_LINES = 8, WAIT_LINES = 8 };

static void add_lines(struct sheet *sheet, struct groups groups, size_t count)
{
    struct sheet_line *lines = must_alloc(count, sizeof *lines);
    for (size_t index = 0; index < count; index++)
        lines[index] = (struct sheet_line){groups.list[index]->label, groups.list[index], false};
    sheet->lines = lines;
    sheet->line_count = count;
}

static void print_lives(struct table *table)
{
    struct groups pools = waiting_pools(table->run->pools);
    struct sheet sheet = {.heading = "time of", .total = run_total_line(table->run, KEY_POOL)};
    add_lines(&sheet, pools, table_lines_shown(table, pools.count, POOL_LINES));
    sheet.columns = columns_of_lives(&table->report->choice, &sheet.total);
    fputc('\n', table->out);
    sheet_print(&sheet, table->out, &table->shows_partial, &table->shows_estimate);
    columns_release(&sheet.columns);
    free((void *)sheet.lines);
    free(pools.list);
}

/* Takes over the list, and returns how many got a line. */
static size_t print_waits(struct table *table, const char *heading, unsigned keys,
                          struct groups waits)
{
    struct sheet sheet = {.heading = heading, .total = run_total_line(table->run, keys)};
    groups_sort_by_choice(waits, &table->report->choice, &sheet.total);
    add_lines(&sheet, waits, table_lines_shown(table, waits.count, WAIT_LINES));
    if (sheet.line_count)
        table_print_sheet(table, &sheet);
    free((void *)sheet.lines);
    free(waits.list);
    return sheet.line_count;
}

void table_waits(struct table *table)
{
    const struct run_summary *run = table->run;
    if (!run->waits.count)
        return;
    if (table->keys) {
        unsigned other_keys = table->keys & ~(unsigned)KEY_WAIT;
        char *heading = group_keys_name(other_keys ? other_keys : KEY_WAIT);
        size_t shown = print_waits(table, heading, table->keys, groups_copy(run->groups));
        print_left_out(run->groups.count - shown, table->out);
        free(heading);
        return;
    }
    print_lives(table);
    struct groups notable = notable_waits(run->waits);
    size_t shown = print_waits(table, "waiting", KEY_POOL | KEY_WAIT, notable);
    if (shown < notable.count)
        paragraph_print(table->out, "%s left out; --by pool,wait has more.",
                        figure_counted(run->waits.count - shown, "other is", "others are").text);
}
