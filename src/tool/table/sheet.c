#include "tool/table/sheet.h"

#include <stdlib.h>
#include <string.h>

#include "events/event.h"
#include "tool/command.h"
#include "tool/merge/spread.h"
#include "tool/table/cells.h"
#include "tool/table/grid.h"

struct table_column {
    const char *heading;
    cell_maker *cell;
    int metric;
    const struct found_ratio *ratio;
    int spare; /* 0 if always shown; else the turn in which it may take what room is left */
};

enum {
    SPARE_TURNS = 4,
    OWN_COLUMNS_MAX = 24,
};

struct table {
    const struct sheet *sheet;
    struct found_ratio ratios[FOUND_RATIOS_MAX];
    size_t ratio_count;
    struct table_column *columns;
    size_t column_count;
};

static void add(struct table *table, const char *heading, cell_maker *cell, int spare)
{
    table->columns[table->column_count++] =
        (struct table_column){heading, cell, NO_METRIC, NULL, spare};
}

static void add_sum(struct table *table, const char *heading, int metric, int spare)
{
    if (group_tally(table->sheet->total, metric)->rows)
        table->columns[table->column_count++] =
            (struct table_column){heading, sum_cell, metric, NULL, spare};
}

static void add_ratio(struct table *table, const struct found_ratio *ratio, int spare)
{
    bool is_waiting = ratio->denominator == METRIC_WALL_NS &&
                      group_tally(table->sheet->total, METRIC_CPU_NS)->rows;
    if (is_waiting)
        add(table, "running", running_cell, 0);
    table->columns[table->column_count++] =
        (struct table_column){ratio->title, ratio_cell, NO_METRIC, ratio, spare};
    if (is_waiting)
        table->columns[table->column_count++] =
            (struct table_column){"asleep", asleep_cell, NO_METRIC, ratio, 0};
}

static bool has_default_events(const struct metrics *metrics)
{
    int others = 0;
    for (int metric = METRIC_FIRST_EVENT; metric < metrics->count; metric++)
        others += !metrics->list[metric].raw;
    const char *item;
    size_t length;
    for (const char *cursor = DEFAULT_EVENTS; list_next(&cursor, &item, &length); others--)
        if (metrics_find(metrics, figure_format("%.*s", (int)length, item).text) == NO_METRIC)
            return false;
    return others == 0;
}

static bool is_in_a_ratio(const struct table *table, int metric)
{
    for (size_t index = 0; index < table->ratio_count; index++)
        if (table->ratios[index].numerator == metric || table->ratios[index].denominator == metric)
            return true;
    return false;
}

/* Every event that the user named is shown, each ratio after its numerator. Of the default events,
 * those that a ratio speaks for give way, so that the table stays in one block. */
static void add_events(struct table *table)
{
    const struct metrics *metrics = table->sheet->metrics;
    bool condensed = has_default_events(metrics);
    table->ratio_count = ratios_find(metrics, table->sheet->total, table->ratios);
    for (int metric = METRIC_FIRST_EVENT; metric < metrics->count; metric++) {
        const char *name = metrics->list[metric].name;
        int spare = condensed && strcmp(name, "branch-misses") == 0;
        bool spoken_for =
            condensed && is_in_a_ratio(table, metric) && strcmp(name, "instructions") != 0;
        if (!metrics->list[metric].raw && !spoken_for)
            add_sum(table, name, metric, spare);
        for (size_t index = 0; index < table->ratio_count; index++)
            if (table->ratios[index].numerator == metric)
                add_ratio(table, &table->ratios[index], spare);
    }
}

static void choose_region_columns(struct table *table)
{
    add(table, "n", threads_cell, 0);
    add_sum(table, "calls", METRIC_CALLS, 0);
    add_sum(table, "time", METRIC_WALL_NS, 0);
    add(table, "per call", per_call_cell, 2);
    add(table, "min", min_cell, 0);
    add(table, "mean", mean_cell, 1);
    add(table, "max", max_cell, 0);
    add(table, "max/mean", imbalance_cell, 0);
    add(table, "of ranks", rank_imbalance_cell, 0);
    add(table, "slowest", heaviest_cell, 0);
    add_events(table);
}

/* A column that nobody asked for is not worth a sentence on its gaps. */
static bool is_complete(const struct sheet *sheet, int metric)
{
    return group_tally(sheet->total, metric)->rows && !group_falls_short(sheet->total, metric);
}

static void choose_thread_columns(struct table *table)
{
    const struct sheet *sheet = table->sheet;
    bool of_peers = (sheet->keys & (KEY_POOL | KEY_NAME)) && !(sheet->keys & KEY_THREAD);
    bool of_ranks = !of_peers && (sheet->keys & KEY_RANK);
    if (sheet->total->hosts_differ && !(sheet->keys & KEY_HOST) &&
        (sheet->keys & (KEY_RANK | KEY_PROCESS | KEY_THREAD)))
        add(table, "host", host_cell, 0);
    if (!of_peers && !(sheet->keys & (KEY_RANK | KEY_PROCESS | KEY_THREAD)))
        add(table, "processes", processes_cell, sheet->keys & KEY_PROGRAM ? 0 : SPARE_TURNS);
    if (!(sheet->keys & KEY_THREAD))
        add(table, of_peers ? "n" : "threads", threads_cell, of_ranks);
    if (!of_peers && !(sheet->keys & KEY_PROGRAM))
        add_sum(table, "wall time", METRIC_WALL_NS, sheet->keys & (KEY_RANK | KEY_RUN) ? 0 : 1);
    add_sum(table, "CPU time", METRIC_CPU_NS, 0);
    add(table, "share", share_cell, of_ranks ? 2 : 0);
    if (is_complete(sheet, METRIC_SYSTEM_NS))
        add(table, "system", system_cell, 3);
    add_events(table);
    if (is_complete(sheet, METRIC_VOLUNTARY_SWITCHES)) {
        if (!is_complete(sheet, metrics_find(sheet->metrics, "context-switches")))
            add(table, "switches", switches_cell, 2);
        add_sum(table, "preempted", METRIC_INVOLUNTARY_SWITCHES, SPARE_TURNS);
    }
    if (of_peers && sheet->by_choice) {
        add(table, "min", min_cell, 0);
        add(table, "mean", mean_cell, 0);
        add(table, "max", max_cell, 0);
    }
    if (of_peers)
        add(table, "max/mean", imbalance_cell, 0);
    if (of_peers && (sheet->by_choice || sheet->total->ranks_differ))
        add(table, "busiest", heaviest_cell, !sheet->by_choice);
}

static void fill_column(struct table *table, struct grid *grid, size_t index)
{
    const struct sheet *sheet = table->sheet;
    const struct table_column *column = &table->columns[index];
    grid_set(grid, 0, index + 1, column->heading);
    for (size_t line = 0; line < sheet->line_count; line++)
        grid_set(
            grid, line + 1, index + 1,
            column->cell(&(struct place){sheet, &sheet->lines[line], column->metric, column->ratio})
                .text);
    if (sheet->compared.count < 2 || column->metric == NO_METRIC)
        return;
    struct spread spread = spread_of(sheet->compared, column->metric);
    const double values[] = {spread.min, spread.mean, spread.max};
    bool estimate = group_is_estimate(sheet->total, sheet->metrics, column->metric);
    for (size_t line = 0; spread.count && line < COUNT_OF(values); line++)
        grid_set(grid, sheet->line_count + 1 + line, index + 1,
                 figure_marked(figure_of_metric(sheet->metrics, column->metric, values[line]),
                               false, estimate)
                     .text);
    spread_release(&spread);
}

/* Only the marks that are in sight need explaining. */
static unsigned marks_in(const struct grid *grid)
{
    unsigned marks = 0;
    for (size_t cell = grid->column_count; cell < grid->row_count * grid->column_count; cell++) {
        const char *text = cell % grid->column_count ? grid->cells[cell] : NULL;
        const char *rest = text ? after_prefix(text, ">=") : NULL;
        marks |= rest ? MARK_PARTIAL : 0;
        marks |= text && *(rest ? rest : text) == '~' ? MARK_ESTIMATE : 0;
    }
    return marks;
}

unsigned sheet_print(const struct sheet *sheet, FILE *out)
{
    static const char *const statistics[] = {"min", "mean", "max"};
    struct table table = {.sheet = sheet};
    table.columns =
        must_alloc(OWN_COLUMNS_MAX + 3 * FOUND_RATIOS_MAX + (size_t)sheet->metrics->count,
                   sizeof *table.columns);
    (sheet->keys & KEY_REGION ? choose_region_columns : choose_thread_columns)(&table);

    size_t extra_lines = sheet->compared.count < 2 ? 0 : COUNT_OF(statistics);
    struct grid grid = grid_create(1 + sheet->line_count + extra_lines, 1 + table.column_count);
    grid_set(&grid, 0, 0, sheet->heading);
    for (size_t line = 0; line < sheet->line_count; line++)
        grid_set(&grid, 1 + line, 0, sheet->lines[line].label);
    for (size_t line = 0; line < extra_lines; line++)
        grid_set(&grid, 1 + sheet->line_count + line, 0, statistics[line]);
    for (int turn = 0; turn <= SPARE_TURNS; turn++) {
        for (size_t index = 0; index < table.column_count; index++) {
            if (table.columns[index].spare != turn)
                continue;
            fill_column(&table, &grid, index);
            if (turn)
                grid_drop_unless_fits(&grid, index + 1);
        }
    }
    fputc('\n', out);
    grid_print(&grid, out);
    unsigned marks = marks_in(&grid);
    grid_destroy(&grid);
    free(table.columns);
    return marks;
}
