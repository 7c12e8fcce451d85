/* jobs.h: the one place where runs are added to each other, for keys that join them. */
#pragma once

#include "tool/model/summary.h"

struct jobs {
    struct run_summary all; /* the runs as one, with only amounts, keys, groups, total and gaps */
    struct grouping *grouping;
    struct loaded_row **remainders; /* held back until all runs are known */
    size_t remainder_count;
};

struct jobs *jobs_create(unsigned keys);
void jobs_destroy(struct jobs *jobs);

/* A thread's or an unattributed row. */
void jobs_add_row(struct jobs *jobs, const struct loaded_row *row);

/* Once the summary's runs are settled and in order. Sets their may_hold_other_runs. */
void jobs_settle(struct jobs *jobs, struct summary *summary);
