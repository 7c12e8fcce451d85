/* summary.h: all that is known of a set of reports, run by run. */
#pragma once

#include "tool/model/crowding.h"
#include "tool/model/energy.h"
#include "tool/model/gaps.h"
#include "tool/model/group.h"
#include "tool/read/load.h"

struct run_summary {
    const char *id;
    const char *command;
    const struct amounts *amounts;
    const struct outcome *outcome; /* what pcrun saw, or NULL */
    unsigned keys;
    bool is_window;
    uint64_t zero_ns;         /* when the run began, or 0 */
    uint64_t wall_ns, cpu_ns; /* the kernel's figures if pcrun saw them, or else the rows' */

    struct group total;
    struct group region_total; /* for its notes and gaps: regions overlap, and do not add up */
    struct gaps gaps, region_gaps;
    struct groups groups; /* by the keys. Like the others, heaviest first */
    struct groups ranks;  /* but these in order, and without the launcher */
    struct groups pools, processes, hosts, regions;
    const struct group *mpi_work; /* one of the regions, or NULL */
    struct groups waits;          /* by pool */
    struct group wait_total;
    struct energy energy;
    struct crowd *crowds;
    struct efficiency *efficiency; /* NULL without OpenMP or MPI regions */

    uint64_t rank_count;        /* as the launcher gave it */
    uint64_t outside_ns;        /* CPU time of programs that were counted from outside */
    uint64_t last_seen_threads; /* their shims wrote no row, and pcrun's last look stands in */
    uint64_t last_seen_ns; /* the earliest such look at one that a signal is known to have killed */
    uint64_t killed_threads; /* known only from their intervals */
    uint64_t unsaved_ns;     /* CPU time that pcrun saw, and that these files have no row for */
    char *missing_ranks;     /* "2 of 8 ranks are missing: 3, 5", or NULL */
    bool left_running;
    bool may_hold_other_runs; /* in its remainder, which its job's line therefore leaves out */
};

struct summary {
    struct run_summary **runs; /* oldest first */
    size_t run_count;
    const struct run_summary *joined;   /* where the keys join runs: see jobs.h. Else NULL */
    const struct run_summary *baseline; /* of the speed-ups, which only KEY_RUN gives. Else NULL */
    struct run_entry *entries;
    struct jobs *jobs;
};

enum summary_parts {
    WITH_POOLS = 1 << 0,
    WITH_PLACES = 1 << 1, /* processes and hosts */
    WITH_REGIONS = 1 << 2,
    WITH_ENERGY = 1 << 3,
    WITH_WAITS = 1 << 4, /* they need the pools */
};

struct summary_request {
    unsigned keys, parts;
    const struct outcome *own; /* pcrun's, of the run that it has just made; or NULL */
};

/* Whether or not this succeeds, the summary must be released. */
bool summary_load(struct summary *summary, struct loader *loader, struct summary_request request);
void summary_release(struct summary *summary);

static inline double run_cores_in_use(const struct run_summary *run)
{
    return (double)run->cpu_ns / (double)run->wall_ns;
}

/* NULL if there is no such run. */
const struct run_summary *summary_find(const struct summary *summary, const char *id);

/* Steps through the ranks that have no row. Start with a zeroed range. */
struct rank_range {
    uint64_t first, last;
    size_t next_index;
};
bool run_next_missing(const struct run_summary *run, struct rank_range *range);
