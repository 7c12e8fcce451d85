/* spread.h: how one figure varies over ranks, hosts or processes, and which of them stand out. */
#pragma once

#include "tool/merge/group.h"

struct outlier {
    const struct group *group;
    double value;
};

struct spread {
    size_t count; /* of the groups that have the figure */
    double min, mean, median, max;
    const struct group *least, *most;
    struct outlier *outliers; /* the farthest first */
    size_t outlier_count;
};

/* A metric's sum, except that threads' wall times overlap: theirs is the span from the first start
 * to the last end. Negative if not measured. */
double group_figure(const struct group *group, int metric);

/* Leaves out groups that have no thread, and those whose sum misses some threads. */
struct spread spread_of(struct groups groups, int metric);
void spread_release(struct spread *spread);
