/* cells.h: the text of a sheet's cell, for each kind of column. */
#pragma once

#include "tool/table/figure.h"
#include "tool/table/sheet.h"

struct place {
    const struct sheet *sheet;
    const struct sheet_line *line;
    int metric;                      /* for sum_cell */
    const struct found_ratio *ratio; /* for ratio_cell and asleep_cell */
};

typedef struct figure cell_maker(const struct place *at);

cell_maker sum_cell, ratio_cell, running_cell, asleep_cell, threads_cell, processes_cell, host_cell,
    share_cell, system_cell, switches_cell, per_call_cell, min_cell, mean_cell, max_cell,
    imbalance_cell, rank_imbalance_cell, heaviest_cell;

/* A time or a count, as the metric is. */
struct figure figure_of_metric(const struct metrics *metrics, int metric, double value);
struct figure figure_marked(struct figure figure, bool partial, bool estimate);
