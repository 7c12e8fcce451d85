/* regions.c: regions as a tree, or line by line when they are split by other keys. */
#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"
#include "tool/model/teams.h"
#include "tool/view/table/sheet.h"
#include "tool/view/table/table.h"

enum {
    REGION_LINES = 20,
    INDENT_DEPTH_MAX = 8,
};

struct outline {
    struct groups shown; /* heaviest first. Entries become NULL as they are placed */
    struct sheet_line *lines;
    size_t line_count;
};

static bool is_child(const struct group *group, const struct group *parent)
{
    return *group->first->text[COLUMN_PARENT] &&
           strcmp(group->first->text[COLUMN_PARENT], parent->label) == 0;
}

/* An OpenMP region's time at barriers is a region beside it, and belongs on the next line. */
static bool is_wait_of(const struct group *group, const struct group *work)
{
    const char *rest = after_prefix(group->label, work->label);
    return rest && strcmp(rest, WAIT_ENDING) == 0;
}

/* Whether a line that is still to come will bring this one with it. */
static bool has_leader(const struct outline *tree, const struct group *group)
{
    for (size_t other = 0; other < tree->shown.count; other++) {
        const struct group *leader = tree->shown.list[other];
        if (leader && (is_child(group, leader) || is_wait_of(group, leader)))
            return true;
    }
    return false;
}

static void place(struct outline *tree, size_t index, int depth)
{
    const struct group *group = tree->shown.list[index];
    tree->shown.list[index] = NULL;
    char *label = must_format("%*s%s", 2 * MIN_OF(depth, INDENT_DEPTH_MAX), "",
                              depth ? group->first->text[COLUMN_REGION] : group->label);
    tree->lines[tree->line_count++] = (struct sheet_line){label, group, false};
    struct group *const *left = tree->shown.list;
    for (size_t other = 0; other < tree->shown.count; other++)
        if (left[other] && is_child(left[other], group) && !has_leader(tree, left[other]))
            place(tree, other, depth + 1);
    for (size_t other = 0; other < tree->shown.count; other++)
        if (left[other] && is_wait_of(left[other], group))
            place(tree, other, depth);
}

/* A region whose parent has no line stands at the margin, under its whole path. */
static void place_as_tree(struct outline *tree)
{
    for (size_t index = 0; index < tree->shown.count; index++)
        if (tree->shown.list[index] && !has_leader(tree, tree->shown.list[index]))
            place(tree, index, 0);
}

static int by_region_then_label(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int order = strcmp(a->first->text[COLUMN_PARENT], b->first->text[COLUMN_PARENT]);
    if (!order)
        order = strverscmp(a->first->text[COLUMN_REGION], b->first->text[COLUMN_REGION]);
    return order ? order : strverscmp(a->label, b->label);
}

static void place_in_order(struct outline *tree, bool is_sorted)
{
    if (!is_sorted)
        qsort(tree->shown.list, tree->shown.count, sizeof *tree->shown.list, by_region_then_label);
    for (; tree->line_count < tree->shown.count; tree->line_count++) {
        const struct group *group = tree->shown.list[tree->line_count];
        tree->lines[tree->line_count] =
            (struct sheet_line){must_format("%s", group->label), group, false};
    }
}

void table_regions(struct table *table)
{
    bool is_split = (table->keys & KEY_REGION) && table->keys != KEY_REGION;
    struct groups regions = is_split ? table->run->groups : table->run->regions;
    if (!regions.count)
        return;
    struct sheet sheet = {.heading = "region",
                          .total = run_total_line(table->run, is_split ? table->keys : KEY_REGION)};
    size_t count = table_lines_shown(table, regions.count, REGION_LINES);
    struct outline tree = {groups_copy(regions), must_alloc(count, sizeof *tree.lines), 0};
    bool is_sorted = groups_sort_by_choice(tree.shown, &table->report->choice, &sheet.total);
    tree.shown.count = count;
    if (is_split)
        place_in_order(&tree, is_sorted);
    else
        place_as_tree(&tree);
    sheet.lines = tree.lines;
    sheet.line_count = tree.line_count;
    table_print_sheet(table, &sheet);
    print_left_out(regions.count - count, table->out);
    for (size_t line = 0; line < tree.line_count; line++)
        free((char *)tree.lines[line].label);
    free(tree.lines);
    free(tree.shown.list);
}
