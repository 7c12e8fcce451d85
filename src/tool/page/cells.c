#include "tool/page/cells.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tool/command.h"
#include "tool/merge/spread.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"

enum {
    FLAG_PARTIAL = 1,
    FLAG_ESTIMATE = 2,
};

static const char *const titles[METRIC_FIRST_EVENT] = {
    [METRIC_WALL_NS] = "wall time",
    [METRIC_CPU_NS] = "CPU time",
    [METRIC_VOLUNTARY_SWITCHES] = "sleeps",
    [METRIC_INVOLUNTARY_SWITCHES] = "preempted",
    [METRIC_CALLS] = "calls",
};

json_t *shown_text(const char *text)
{
    char *safe = text_fitted(text, SIZE_MAX);
    json_t *string = json_text(safe);
    free(safe);
    return string;
}

static void add_metric(struct page_columns *columns, const struct group *total, int metric)
{
    if (group_tally(total, metric)->rows && !columns->metrics->list[metric].raw)
        columns->list[columns->count++].metric = metric;
}

static struct page_columns columns_of(const struct metrics *metrics, const struct group *total,
                                      const struct gap *gaps)
{
    struct page_columns columns = {metrics, gaps, NULL, 0};
    struct found_ratio ratios[FOUND_RATIOS_MAX];
    size_t ratio_total = ratios_find(metrics, total, ratios);
    columns.list = must_alloc((size_t)metrics->count + ratio_total, sizeof *columns.list);
    add_metric(&columns, total, METRIC_CPU_NS);
    add_metric(&columns, total, METRIC_WALL_NS);
    add_metric(&columns, total, METRIC_CALLS);
    if (group_tally(total, METRIC_SYSTEM_NS)->rows)
        columns.list[columns.count++] = (struct page_column){
            NO_METRIC, {"system", METRIC_SYSTEM_NS, METRIC_CPU_NS, RATIO_PERCENT}};
    /* A wide table scrolls, so the ratios come before the counts that they speak for. */
    for (size_t index = 0; index < ratio_total; index++)
        columns.list[columns.count++] = (struct page_column){NO_METRIC, ratios[index]};
    for (int metric = METRIC_FIRST_EVENT; metric < metrics->count; metric++)
        add_metric(&columns, total, metric);
    add_metric(&columns, total, METRIC_VOLUNTARY_SWITCHES);
    add_metric(&columns, total, METRIC_INVOLUNTARY_SWITCHES);
    return columns;
}

struct page_columns columns_of_threads(const struct metrics *metrics, const struct run_summary *run)
{
    return columns_of(metrics, &run->total, run->gaps);
}

struct page_columns columns_of_regions(const struct metrics *metrics, const struct run_summary *run)
{
    return columns_of(metrics, &run->region_total, run->region_gaps);
}

void columns_release(struct page_columns *columns)
{
    free(columns->list);
}

static json_t *describe_metric(const struct metrics *metrics, int metric)
{
    const char *name = metrics->list[metric].name;
    bool is_event = metric >= METRIC_FIRST_EVENT;
    return json_pack("{so so ss sb}", "name", shown_text(name), "title",
                     shown_text(is_event ? name : titles[metric]), "unit",
                     metric_is_time(metrics, metric) ? "time" : "count", "isEvent", is_event);
}

static json_t *describe_ratio(const struct metrics *metrics, const struct found_ratio *ratio)
{
    char *name = must_format("%s / %s%s", metrics->list[ratio->numerator].name,
                             metrics->list[ratio->denominator].name,
                             ratio->form == RATIO_PER_THOUSAND ? " x 1000" : "");
    json_t *column =
        json_pack("{so so ss sb}", "name", shown_text(name), "title", shown_text(ratio->title),
                  "unit", ratio->form == RATIO_PERCENT ? "percent" : "ratio", "isEvent",
                  ratio->numerator >= METRIC_FIRST_EVENT);
    free(name);
    return column;
}

json_t *columns_describe(const struct page_columns *columns)
{
    json_t *list = json_array();
    for (size_t index = 0; index < columns->count; index++) {
        const struct page_column *column = &columns->list[index];
        json_array_append_new(list, column->metric == NO_METRIC
                                        ? describe_ratio(columns->metrics, &column->ratio)
                                        : describe_metric(columns->metrics, column->metric));
    }
    return list;
}

/* Why rows with these notes lack a metric, as note bits. */
static json_t *reasons_of(const struct page_columns *columns, uint32_t notes, int metric)
{
    const struct gap *gap = &columns->gaps[metric];
    const char *name = columns->metrics->list[metric].name;
    struct gap own = {.notes_where_empty = notes & gap->notes_where_empty};
    uint32_t reasons = notes & gap_reasons(gap, name);
    if (metric < METRIC_FIRST_EVENT) /* a thread's accounting is missing for one reason only */
        reasons = own.notes_where_empty & NOTE_NO_PROC;
    else if (!reasons)
        reasons = gap_reasons(&own, name);
    /* Unattributed time has no counter, whatever the threads' reasons are. */
    return json_integer(reasons ? reasons : notes & NOTE_NO_THREAD);
}

static json_t *marked(json_t *value, bool partial, bool estimate)
{
    int flags = (partial ? FLAG_PARTIAL : 0) | (estimate ? FLAG_ESTIMATE : 0);
    return flags ? json_pack("[oi]", value, flags) : value;
}

static json_t *metric_cell(const struct page_columns *columns, const struct group *group,
                           int metric)
{
    double figure = group_figure(group, metric);
    if (figure < 0)
        return json_pack("[no]", reasons_of(columns, group->notes, metric));
    wide_count value =
        metric == METRIC_WALL_NS ? (wide_count)figure : group_tally(group, metric)->sum;
    return marked(json_count(value), group_falls_short(group, metric),
                  group_is_estimate(group, columns->metrics, metric));
}

static json_t *ratio_cell(const struct page_columns *columns, const struct group *group,
                          const struct found_ratio *ratio)
{
    /* The kernel splits CPU time by sampling at its tick, so a short time's split is chance. */
    bool is_chance = ratio->numerator == METRIC_SYSTEM_NS &&
                     group_tally(group, METRIC_CPU_NS)->sum < 100 * NS_PER_MS;
    double value = is_chance ? -1 : ratio_value(ratio, group);
    if (value >= 0)
        return marked(json_real(value), false,
                      group_is_estimate(group, columns->metrics, ratio->numerator) ||
                          group_is_estimate(group, columns->metrics, ratio->denominator));
    if (!group_tally(group, ratio->numerator)->rows)
        return metric_cell(columns, group, ratio->numerator);
    if (!group_tally(group, ratio->denominator)->rows)
        return metric_cell(columns, group, ratio->denominator);
    return json_null();
}

json_t *cells_of(const struct page_columns *columns, const struct group *group)
{
    json_t *cells = json_array();
    for (size_t index = 0; index < columns->count; index++) {
        const struct page_column *column = &columns->list[index];
        json_array_append_new(cells, column->metric == NO_METRIC
                                         ? ratio_cell(columns, group, &column->ratio)
                                         : metric_cell(columns, group, column->metric));
    }
    return cells;
}

static json_t *name_heaviest(const struct group *group)
{
    if (group->ranks_differ)
        return json_string(figure_format("rank %" PRIu64, group->heaviest.rank).text);
    return group->names_differ
               ? shown_text(group->heaviest.name)
               : json_string(figure_format("tid %" PRIu64, group->heaviest.tid).text);
}

json_t *line_of(const struct page_columns *columns, const struct group *group)
{
    json_t *line = json_pack("{so so so so}", "label", shown_text(group->label ? group->label : ""),
                             "threads", json_count(group->threads), "processes",
                             json_count(group->processes), "cells", cells_of(columns, group));
    const struct sum *peers = group_tally(group, group_weight_metric(group));
    if (tally_imbalance(peers) > 0)
        json_object_set_new(line, "balance",
                            json_pack("{so sf so so}", "min", json_count(peers->min), "mean",
                                      (double)peers->thread_sum / (double)peers->threads, "max",
                                      json_count(peers->max), "heaviest", name_heaviest(group)));
    return line;
}

json_t *unmeasured_events(const struct page_columns *columns, const struct group *total)
{
    json_t *events = json_array();
    for (int metric = METRIC_FIRST_EVENT; metric < columns->metrics->count; metric++) {
        const struct metric *event = &columns->metrics->list[metric];
        const struct gap *gap = &columns->gaps[metric];
        bool of_another_run = gap->not_in_file && !gap->notes_where_empty;
        if (total->rows && !group_tally(total, metric)->rows && !event->raw && !of_another_run)
            json_array_append_new(events,
                                  json_pack("{so so}", "name", shown_text(event->name), "reasons",
                                            reasons_of(columns, total->notes, metric)));
    }
    return events;
}

json_t *comparison_of(const struct page_columns *columns, json_t *title, struct groups ranks,
                      int metric)
{
    struct spread spread = spread_of(ranks, metric);
    json_t *values = json_array(), *outliers = json_array();
    for (size_t index = 0; index < ranks.count; index++) {
        const struct group *rank = ranks.list[index];
        json_array_append_new(values, json_pack("[oo]", json_count(rank->first->rank),
                                                metric_cell(columns, rank, metric)));
    }
    for (size_t index = 0; index < spread.outlier_count; index++)
        json_array_append_new(outliers, json_count(spread.outliers[index].group->first->rank));
    json_t *comparison =
        json_pack("{so ss sb so sf sf so}", "title", title, "unit",
                  metric_is_time(columns->metrics, metric) ? "time" : "count", "isRegion",
                  ranks.count && ranks.list[0]->first->scope == SCOPE_REGION, "values", values,
                  "mean", spread.mean, "median", spread.median, "outliers", outliers);
    spread_release(&spread);
    if (spread.count >= 2)
        return comparison;
    json_decref(comparison);
    return NULL;
}
