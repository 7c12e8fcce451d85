/* section_regions.c: regions as a tree, or line by line when they are split by other keys. */
#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/command.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"
#include "tool/table/sections.h"
#include "tool/table/sheet.h"

enum {
    REGION_LINES = 20,
    INDENT_DEPTH_MAX = 8,
};

struct tree {
    const struct run_summary *run;
    struct groups shown; /* heaviest first. Entries become NULL as they are placed */
    struct sheet_line *lines;
    size_t line_count;
};

static bool same_region(const struct group *a, const struct group *b)
{
    return strcmp(a->first->text[COLUMN_REGION], b->first->text[COLUMN_REGION]) == 0 &&
           strcmp(a->first->text[COLUMN_PARENT], b->first->text[COLUMN_PARENT]) == 0;
}

/* Where each rank has one thread in the region, that between threads says it all. */
static double imbalance_of_ranks(const struct run_summary *run, const struct group *region)
{
    double sum = 0, max = 0;
    size_t count = 0;
    for (size_t index = 0; index < run->regions_by_rank.count; index++) {
        const struct group *part = run->regions_by_rank.list[index];
        if (same_region(part, region)) {
            sum += group_weight(part);
            max = MAX_OF(max, group_weight(part));
            count++;
        }
    }
    return count > 1 && count < region->threads && sum > 0 ? max * (double)count / sum : 0;
}

static bool is_child(const struct group *group, const struct group *parent)
{
    return *group->first->text[COLUMN_PARENT] &&
           strcmp(group->first->text[COLUMN_PARENT], parent->label) == 0;
}

/* An OpenMP region's time at barriers is a region beside it, and belongs on the next line. */
static bool is_wait_of(const struct group *group, const struct group *work)
{
    const char *rest = after_prefix(group->label, work->label);
    return rest && strcmp(rest, " (wait)") == 0;
}

/* Whether a line that is still to come will bring this one with it. */
static bool has_leader(const struct tree *tree, const struct group *group)
{
    for (size_t other = 0; other < tree->shown.count; other++) {
        const struct group *leader = tree->shown.list[other];
        if (leader && (is_child(group, leader) || is_wait_of(group, leader)))
            return true;
    }
    return false;
}

static void place(struct tree *tree, size_t index, int depth)
{
    const struct group *group = tree->shown.list[index];
    tree->shown.list[index] = NULL;
    char *label = must_format("%*s%s", 2 * MIN_OF(depth, INDENT_DEPTH_MAX), "",
                              depth ? group->first->text[COLUMN_REGION] : group->label);
    tree->lines[tree->line_count++] =
        (struct sheet_line){label, group, false, imbalance_of_ranks(tree->run, group)};
    struct group *const *left = tree->shown.list;
    for (size_t other = 0; other < tree->shown.count; other++)
        if (left[other] && is_child(left[other], group) && !has_leader(tree, left[other]))
            place(tree, other, depth + 1);
    for (size_t other = 0; other < tree->shown.count; other++)
        if (left[other] && is_wait_of(left[other], group))
            place(tree, other, depth);
}

/* A region whose parent has no line stands at the margin, under its whole path. */
static void place_as_tree(struct tree *tree)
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

static void place_in_order(struct tree *tree)
{
    qsort(tree->shown.list, tree->shown.count, sizeof *tree->shown.list, by_region_then_label);
    for (; tree->line_count < tree->shown.count; tree->line_count++) {
        const struct group *group = tree->shown.list[tree->line_count];
        tree->lines[tree->line_count] =
            (struct sheet_line){must_format("%s", group->label), group, false, 0};
    }
}

void section_regions(struct page *page)
{
    struct groups regions = page->run->regions;
    if (!regions.count)
        return;
    size_t count = page_lines_shown(page, regions.count, REGION_LINES);
    struct tree tree = {page->run,
                        {must_alloc(count, sizeof *regions.list), count},
                        must_alloc(count, sizeof *tree.lines),
                        0};
    memcpy(tree.shown.list, regions.list, count * sizeof *regions.list);
    bool is_split = (page->keys & KEY_REGION) && page->keys != KEY_REGION;
    (is_split ? place_in_order : place_as_tree)(&tree);

    page->marks |= sheet_print(&(struct sheet){.heading = "region",
                                               .metrics = page->metrics,
                                               .total = &page->run->region_total,
                                               .keys = KEY_REGION,
                                               .lines = tree.lines,
                                               .line_count = tree.line_count},
                               page->out);
    if (count < regions.count)
        page_say(page, "%s shorter ones are left out; 'pcshim report --top all' has them.",
                 figure_commas(regions.count - count).text);
    for (size_t line = 0; line < tree.line_count; line++)
        free((char *)tree.lines[line].label);
    free(tree.lines);
    free(tree.shown.list);
}
