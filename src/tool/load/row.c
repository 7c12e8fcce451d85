#include "tool/load/row.h"

#include <stdlib.h>
#include <string.h>

#include "tool/command.h"

void metrics_init(struct metrics *metrics)
{
    static const enum column fixed[METRIC_FIRST_EVENT] = {
        [METRIC_WALL_NS] = COLUMN_WALL_NS,
        [METRIC_CPU_NS] = COLUMN_CPU_NS,
        [METRIC_USER_NS] = COLUMN_USER_NS,
        [METRIC_SYSTEM_NS] = COLUMN_SYSTEM_NS,
        [METRIC_VOLUNTARY_SWITCHES] = COLUMN_VOLUNTARY_SWITCHES,
        [METRIC_INVOLUNTARY_SWITCHES] = COLUMN_INVOLUNTARY_SWITCHES,
        [METRIC_CALLS] = COLUMN_CALLS,
        [METRIC_ENERGY_UJ] = COLUMN_ENERGY_UJ,
    };
    *metrics = (struct metrics){.list = must_alloc(METRICS_MAX, sizeof *metrics->list)};
    for (int metric = 0; metric < METRIC_FIRST_EVENT; metric++) {
        const struct column_info *column = &column_table[fixed[metric]];
        metrics->list[metrics_add(metrics, column->name)].scopes = column->scopes;
    }
}

void metrics_free(struct metrics *metrics)
{
    for (int metric = 0; metric < metrics->count; metric++)
        free((char *)metrics->list[metric].name);
    free(metrics->list);
}

int metrics_find(const struct metrics *metrics, const char *name)
{
    for (int metric = 0; metric < metrics->count; metric++)
        if (strcmp(metrics->list[metric].name, name) == 0)
            return metric;
    return NO_METRIC;
}

int metrics_find_raw(const struct metrics *metrics, int event, const char *suffix)
{
    for (int metric = METRIC_FIRST_EVENT; metric < metrics->count; metric++) {
        const char *rest = after_prefix(metrics->list[metric].name, metrics->list[event].name);
        if (rest && strcmp(rest, suffix) == 0)
            return metric;
    }
    return NO_METRIC;
}

int metrics_add(struct metrics *metrics, const char *name)
{
    int metric = metrics_find(metrics, name);
    if (metric != NO_METRIC || metrics->count == METRICS_MAX)
        return metric;
    const char *suffix = strrchr(name, '.');
    metrics->list[metrics->count] = (struct metric){
        .name = must_format("%s", name),
        .raw = suffix &&
               (strcmp(suffix, RAW_VALUE_SUFFIX) == 0 || strcmp(suffix, RAW_ENABLED_SUFFIX) == 0 ||
                strcmp(suffix, RAW_RUNNING_SUFFIX) == 0),
    };
    return metrics->count++;
}

struct loaded_row *row_copy(const struct loaded_row *row)
{
    size_t sizes[COLUMN_COUNT], counts_size = (size_t)row->metric_count * sizeof *row->counts;
    size_t size = sizeof *row + counts_size;
    for (int column = 0; column < COLUMN_COUNT; column++)
        size += sizes[column] = *row->text[column] ? strlen(row->text[column]) + 1 : 0;

    struct loaded_row *copy = must_resize(NULL, size, 1);
    *copy = *row;
    copy->counts = memcpy(copy + 1, row->counts, counts_size);
    char *next = (char *)(copy + 1) + counts_size;
    for (int column = 0; column < COLUMN_COUNT; next += sizes[column++])
        copy->text[column] = sizes[column] ? memcpy(next, row->text[column], sizes[column]) : "";
    return copy;
}
