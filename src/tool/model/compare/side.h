/* side.h: the runs of one command, and how completely they measured a quantity. */
#pragma once

#include "tool/metrics/request.h"
#include "tool/model/columns.h"
#include "tool/model/compare/statistics.h"
#include "tool/model/summary.h"

struct side {
    struct loader *loader;
    struct summary summary; /* by pool */
    struct columns columns;
    char *path;
    size_t remainders, outcomes; /* how many of its runs have one */
    int failure;                 /* the wait status of a run that failed, or 0 */
    bool skips_remainder;
};

/* False after a complaint. Either way the side must be released. */
bool side_load(struct side *side, const char *path);

/* Makes its columns. The request must outlast it. False after a complaint. */
bool side_bind(struct side *side, const struct metric_request *metrics);
void side_release(struct side *side);

/* The amount or the metric with a quantity's name, or NULL. */
const struct column *side_column(const struct side *side, const char *name);

/* The mode of all its rows, "" if none has one, or NULL if they differ. */
const char *side_mode(const struct side *side);

struct reading {
    struct measurements total; /* over the runs that have the quantity */
    struct measurements cpu_ns;
    struct measurements unseen_ns;   /* the CPU time of work that the total leaves out */
    struct measurements unpooled_ns; /* the same for the pools, which lack the kernel's remainder */
    char *hole;                      /* to be freed: why the total cannot be trusted, or NULL */
    size_t runs_with_remainder;      /* that is part of the total */
    bool multiplexed;
};

struct reading side_read(const struct side *side, const char *name);

/* Why no run has the quantity, in a few words. */
const char *side_why_empty(const struct side *side, const char *name);
