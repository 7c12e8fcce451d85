/* section_groups.c: the lines of threads, ranks, hosts and so on, and their outliers. */
#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/command.h"
#include "tool/merge/spread.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"
#include "tool/table/sections.h"
#include "tool/table/sheet.h"

enum {
    POOL_LINES = 12,
    POOL_LINES_LEAST = 6,
    RANK_LINES = 8,
    CHOSEN_LINES = 100,
    OUTLIERS_NAMED = 5,
    /* Groups by these keys are peers, which should do about the same work. */
    PEER_KEYS = KEY_RUN | KEY_HOST | KEY_RANK | KEY_PROCESS | KEY_THREAD,
};

size_t page_lines_shown(const struct page *page, size_t count, size_t usual)
{
    if (page->top)
        return MIN_OF(count, page->top);
    size_t limit = page->keys ? CHOSEN_LINES : usual;
    return count <= limit + 1 ? count : limit; /* "1 more" would save no line */
}

static void print_outliers(const struct page *page, struct groups groups, unsigned keys, int metric,
                           bool name_hosts)
{
    struct spread spread = spread_of(groups, metric);
    struct figure (*in_unit)(double) =
        metric_is_time(page->metrics, metric) ? figure_time : figure_count;
    char storage[2048];
    struct text list = TEXT_OVER(storage);
    for (size_t index = 0; index < MIN_OF(spread.outlier_count, OUTLIERS_NAMED); index++) {
        const struct outlier *outlier = &spread.outliers[index];
        text_format(&list, "%s%s", index ? "; " : "", outlier->group->label);
        if (name_hosts && !(keys & KEY_HOST) && !outlier->group->hosts_differ)
            text_format(&list, " on %s", outlier->group->first->text[COLUMN_HOST]);
        text_format(&list, ", %s", in_unit(outlier->value).text);
        if (spread.median > 0)
            text_put(&list, figure_format(" (%.2fx)", outlier->value / spread.median).text);
    }
    if (spread.outlier_count > OUTLIERS_NAMED)
        text_format(&list, "; %zu more", spread.outlier_count - OUTLIERS_NAMED);
    if (spread.outlier_count)
        page_say(page, "Outlier%s in %s (median %s): %s.", spread.outlier_count > 1 ? "s" : "",
                 metric == METRIC_CPU_NS    ? "CPU time"
                 : metric == METRIC_WALL_NS ? "wall time"
                                            : page->metrics->list[metric].name,
                 in_unit(spread.median).text, list.data);
    else if (metric == METRIC_CPU_NS && (keys & (KEY_RANK | KEY_HOST)) &&
             spread.max > 1.15 * spread.mean)
        page_say(page, "Most CPU time: %s, %s (%.2fx the mean).", spread.most->label,
                 figure_time(spread.max).text, spread.max / spread.mean);
    spread_release(&spread);
}

static struct groups peers_among(struct groups groups, unsigned keys)
{
    struct groups peers = {must_alloc(groups.count, sizeof *peers.list), 0};
    for (size_t index = 0; !(keys & ~(unsigned)PEER_KEYS) && index < groups.count; index++)
        if (!groups.list[index]->is_launcher)
            peers.list[peers.count++] = groups.list[index];
    return peers;
}

static void name_keys(unsigned keys, struct text *heading)
{
    for (; keys; keys &= keys - 1)
        text_format(heading, "%s%s", heading->length ? ", " : "",
                    (keys & -keys) == KEY_POOL ? "threads" : group_key_name(keys & -keys));
}

/* Once some pools have to go, those that hardly ran go too. */
static size_t lines_shown(const struct page *page, struct groups groups, const struct group *total,
                          unsigned keys)
{
    size_t shown = page_lines_shown(page, groups.count, keys == KEY_RANK ? RANK_LINES : POOL_LINES);
    if (shown < groups.count && !page->keys && !page->top && keys == KEY_POOL)
        while (shown > POOL_LINES_LEAST &&
               group_weight(groups.list[shown - 1]) < group_weight(total) / 200)
            shown--;
    return shown;
}

void section_groups(struct page *page, struct groups groups, const struct group *total,
                    unsigned keys)
{
    if (!groups.count)
        return;
    size_t shown = lines_shown(page, groups, total, keys);
    if (shown == groups.count && (keys & (KEY_HOST | KEY_RANK)) &&
        !(keys & ~(unsigned)(KEY_HOST | KEY_RANK)))
        groups_sort_by_label(groups);
    struct sheet_line *lines = must_alloc(shown + 2, sizeof *lines);
    size_t count = 0;
    for (; count < shown; count++)
        lines[count] = (struct sheet_line){groups.list[count]->label, groups.list[count], false, 0};
    struct group rest = {0};
    for (size_t index = shown; index < groups.count; index++)
        group_add_group(&rest, groups.list[index]);
    struct figure rest_label = figure_format("%s more", figure_commas(groups.count - shown).text);
    if (rest.rows)
        lines[count++] = (struct sheet_line){rest_label.text, &rest, true, 0};
    if (count > 1)
        lines[count++] = (struct sheet_line){"total", total, true, 0};

    char storage[96];
    struct text heading = TEXT_OVER(storage);
    name_keys(keys, &heading);
    struct groups peers = peers_among(groups, keys);
    page->marks |= sheet_print(&(struct sheet){heading.data, page->metrics, total, keys,
                                               page->keys != 0, lines, count, peers},
                               page->out);
    for (int metric = 0; metric < page->metrics->count; metric++)
        if (metric == METRIC_CPU_NS || (metric == METRIC_WALL_NS && keys & (KEY_RANK | KEY_HOST)) ||
            (metric >= METRIC_FIRST_EVENT && !page->metrics->list[metric].raw))
            print_outliers(page, peers, keys, metric, total->hosts_differ);
    group_release(&rest);
    free(peers.list);
    free(lines);
}

void section_ranks(struct page *page)
{
    struct groups ranks = page->run->ranks;
    if (ranks.count < 2)
        return;
    struct group total = {0};
    struct group **list = must_alloc(ranks.count, sizeof *list);
    for (size_t index = 0; index < ranks.count; index++)
        group_add_group(&total, list[index] = ranks.list[index]);
    groups_sort_by_weight((struct groups){list, ranks.count});
    section_groups(page, (struct groups){list, ranks.count}, &total, KEY_RANK);
    group_release(&total);
    free(list);
}
