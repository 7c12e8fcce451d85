/* spread.h: how one figure varies over threads, ranks or hosts, and which of them stand out. */
#pragma once

#include "tool/base/figure.h"
#include "tool/model/summary.h"

/* Less time than this is noise, however large a share it is. */
#define LEAST_DIFFERENCE_NS 5e6

/* Among thousands of brief threads, or a few idle ones, one is always far above the mean. */
#define LEAST_SHARE_OF_THE_RUN 0.05

struct outlier {
    const struct group *group;
    double value;
};

struct spread {
    size_t count; /* of the groups that have the figure */
    double min, mean, median, max;
    const struct group *most;
    struct outlier *outliers; /* the farthest first */
    size_t outlier_count;
};

/* The largest thread's weight over the mean, or 0 with fewer than two threads. */
double group_imbalance(const struct group *group);

/* Whether a figure that is this many times the usual one is worth a word. */
bool is_uneven(double factor);

/* The heaviest thread, by whatever tells it from the others: "rank 3", "worker-2" or "tid 4711". */
struct figure group_heaviest(const struct group *group);

/* Groups by these keys are peers, which should do about the same work. */
bool keys_make_peers(unsigned keys);

/* Leaves out the launcher, groups that have no thread, and those whose sum misses some threads. */
struct spread spread_of(struct groups groups, int amount);
void spread_release(struct spread *spread);

/* The runs that have rows, as peers: the latest first, and labelled with their ids. */
struct run_totals {
    struct groups runs;
    struct group sum, *copies;
};

struct run_totals run_totals_of(const struct summary *summary);
void run_totals_release(struct run_totals *totals);
