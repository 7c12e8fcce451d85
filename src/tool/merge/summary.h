/* summary.h: all that the merged formats say about a set of reports, run by run. */
#pragma once

#include "tool/load/load.h"
#include "tool/merge/energy.h"
#include "tool/merge/group.h"

/* Why threads lack a metric. A row's notes do not say which cell each is about, so this compares
 * the rows that have the metric with those that do not. */
struct gap {
    uint32_t notes_where_empty, notes_not_where_empty, notes_not_where_filled;
    bool not_in_file;
};

struct run_summary {
    struct group total;
    struct groups groups;          /* of threads, by the keys; heaviest first */
    struct groups ranks;           /* in order of rank, without the launcher */
    struct groups regions;         /* by region, and by the keys if they include it */
    struct groups regions_by_rank; /* only with several ranks */
    struct group region_total;     /* for its notes and gaps: regions overlap, and do not add up */
    struct energy energy;

    const char *id;
    char *command;                  /* of the process that started first */
    uint64_t rank_count;            /* as the launcher gave it */
    uint64_t outside_ns;            /* CPU time of programs that were counted from outside */
    uint64_t killed_threads;        /* known only from their intervals */
    struct gap *gaps, *region_gaps; /* by metric */
    int gap_count;
};

struct summary {
    const struct metrics *metrics;
    struct run_summary **runs; /* oldest first */
    size_t run_count;
    struct run_entry *entries;
};

enum summary_parts {
    WITH_REGIONS = 1 << 0,
    WITH_ENERGY = 1 << 1,
};

/* Keys that include KEY_REGION apply to regions, and threads then fall into pools. Whether or not
 * this succeeds, the summary must be released. */
bool summary_load(struct summary *summary, struct loader *loader, unsigned keys, unsigned parts);
void summary_release(struct summary *summary);

/* The notes that explain a gap in this column. */
uint32_t gap_reasons(const struct gap *gap, const char *column);

/* Steps through the ranks that have no row. Start with a zeroed range. */
struct rank_range {
    uint64_t first, last;
    size_t next_index;
};
bool run_next_missing(const struct run_summary *run, struct rank_range *range);

/* "2 of 8 ranks have no rows: 3, 5", to be freed; or NULL. */
char *run_describe_missing(const struct run_summary *run);
