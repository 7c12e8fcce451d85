/* groups.c: the lines of threads, ranks, hosts and so on. */
#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/model/spread.h"
#include "tool/view/table/sheet.h"
#include "tool/view/table/table.h"

enum { POOL_LINES = 12, POOL_LINES_LEAST = 6, RANK_LINES = 8, CHOSEN_LINES = 100 };

size_t table_lines_shown(const struct table *table, size_t count, size_t usual)
{
    if (table->report->top)
        return MIN_OF(count, table->report->top);
    size_t limit = table->keys ? CHOSEN_LINES : usual;
    return count <= limit + 1 ? count : limit; /* "1 more" would save no line */
}

void table_print_sheet(struct table *table, struct sheet *sheet)
{
    sheet->columns = columns_for_people(&table->report->choice, &sheet->total, table->keys != 0);
    fputc('\n', table->out);
    sheet_print(sheet, table->out, &table->shows_partial, &table->shows_estimate);
    columns_release(&sheet->columns);
}

/* Returns how many get a line of their own. */
static size_t arrange(const struct table *table, struct groups groups, const struct line *total)
{
    unsigned keys = total->keys;
    size_t shown =
        table_lines_shown(table, groups.count, keys == KEY_RANK ? RANK_LINES : POOL_LINES);
    if (groups_sort_by_choice(groups, &table->report->choice, total))
        return shown;
    if (keys & KEY_INTERVAL ||
        (shown == groups.count && !(keys & ~(unsigned)(KEY_HOST | KEY_RANK))))
        groups_sort_by_label(groups);
    /* Once some pools have to go, those that hardly ran go too. */
    if (shown < groups.count && !table->keys && !table->report->top && keys == KEY_POOL)
        while (shown > POOL_LINES_LEAST &&
               group_weight(groups.list[shown - 1]) < group_weight(total->group) / 200)
            shown--;
    return shown;
}

void table_groups(struct table *table, struct groups groups, const struct group *total,
                  unsigned keys)
{
    if (!groups.count)
        return;
    struct sheet sheet = {.total = {table->report->amounts, keys, total, total, false}};
    struct groups arranged = groups_copy(groups);
    size_t shown = arrange(table, arranged, &sheet.total);
    struct sheet_line *lines = must_alloc(shown + 2, sizeof *lines);
    size_t count = 0;
    for (; count < shown; count++)
        lines[count] =
            (struct sheet_line){arranged.list[count]->label, arranged.list[count], false};
    struct group rest = {0};
    for (size_t index = shown; index < groups.count; index++)
        group_add_group(&rest, arranged.list[index]);
    struct figure rest_label = figure_counted(groups.count - shown, "more", "more");
    if (rest.rows)
        lines[count++] = (struct sheet_line){rest_label.text, &rest, true};
    if (count > 1)
        lines[count++] = (struct sheet_line){"total", total, true};
    char *heading = group_keys_name(keys);
    sheet.heading = keys == KEY_POOL ? "threads" : heading;
    sheet.lines = lines;
    sheet.line_count = count;
    sheet.compared = keys_make_peers(keys) ? groups : (struct groups){0};
    table_print_sheet(table, &sheet);
    group_release(&rest);
    free(heading);
    free(lines);
    free(arranged.list);
}

void table_ranks(struct table *table)
{
    if (table->run->ranks.count < 2)
        return;
    struct groups ranks = groups_copy(table->run->ranks);
    struct group total = {.lacks_rows = table->run->total.lacks_rows};
    for (size_t index = 0; index < ranks.count; index++)
        group_add_group(&total, ranks.list[index]);
    groups_sort_by_weight(ranks);
    table_groups(table, ranks, &total, KEY_RANK);
    group_release(&total);
    free(ranks.list);
}
