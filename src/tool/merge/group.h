/* group.h: sums of rows by key. Memory follows the number of groups.
 *
 *     struct grouping *pools = grouping_create(KEY_POOL);
 *     loader_threads(loader, grouping_visit, pools);
 *     struct groups groups = grouping_sorted(pools);
 */
#pragma once

#include "tool/load/row.h"

/* Bits. With none, all rows fall into one group. */
enum group_key {
    KEY_RUN = 1 << 0,
    KEY_HOST = 1 << 1,
    KEY_RANK = 1 << 2,
    KEY_PROGRAM = 1 << 3,
    KEY_PROCESS = 1 << 4,
    KEY_POOL = 1 << 5, /* program, pool_name() and entry: the lines of the default table */
    KEY_NAME = 1 << 6,
    KEY_THREAD = 1 << 7,
    KEY_REGION = 1 << 8, /* with its parent */
};

/* Reads "rank,name". Complains and returns false if a key is unknown. */
bool group_keys_parse(const char *list, unsigned *keys);
const char *group_key_name(enum group_key key);

/* The cycles of a big job do not fit in 64 bits. */
typedef unsigned __int128 wide_count;

/* One metric over a group's rows. */
struct sum {
    wide_count sum;
    uint64_t rows;   /* that measured it; 0 means not measured, which is not a sum of 0 */
    uint64_t cpu_ns; /* of those rows */
    /* Over the threads that measured it. Unattributed rows are no threads. */
    wide_count thread_sum;
    uint64_t threads, min, max;
};

struct group {
    struct loaded_row *first; /* says who, as far as the keys go */
    char *label; /* for people; set by grouping_sorted. Not yet made safe for a terminal */
    uint64_t rows, threads, processes;
    uint64_t start_ns, end_ns; /* 0 if no row has a start */
    uint32_t notes;
    double counted_pct; /* the lowest, or negative */
    bool names_differ, hosts_differ, ranks_differ, modes_differ, from_intervals;
    bool is_launcher; /* set by summary_load: mpirun itself, which is no rank */
    struct {
        uint64_t rank, tid;
        char name[32];
    } heaviest; /* the thread with the most CPU time, or in a region the most wall time */
    int tally_count;
    struct sum *tallies;
};

/* Any metric may be asked for, NO_METRIC too. */
const struct sum *group_tally(const struct group *group, int metric);

/* Whether some rows have the metric and others lack it, so that its sum is only a lower bound. */
bool group_is_partial(const struct group *group, int metric);

/* Whether the same rows measured both, without which their ratio means nothing. */
bool group_can_divide(const struct group *group, int numerator, int denominator);

/* CPU time; for regions, wall time. */
int group_weight_metric(const struct group *group);
double group_weight(const struct group *group);

/* The largest thread's count over the mean, or 0 with fewer than two threads. */
double tally_imbalance(const struct sum *tally);

/* A group of one's own starts zeroed. */
void group_add_row(struct group *group, const struct loaded_row *row);
void group_add_group(struct group *group, const struct group *other);
void group_release(struct group *group);

struct grouping;

struct groups {
    struct group **list;
    size_t count;
};

struct grouping *grouping_create(unsigned keys);
void grouping_destroy(struct grouping *grouping);
struct group *grouping_add(struct grouping *grouping, const struct loaded_row *row);
void grouping_visit(const struct loaded_row *row,
                    void *grouping); /* grouping_add as a row_visitor */

/* The group that a row falls into, or NULL if there is none yet. */
struct group *grouping_find(struct grouping *grouping, const struct loaded_row *row);

/* Labels the groups and lists them, heaviest first. The list is the grouping's, may be reordered,
 * and lasts until the next call. */
struct groups grouping_sorted(struct grouping *grouping);

/* Rank 2 comes before rank 10. */
void groups_sort_by_label(struct groups groups);
void groups_sort_by_weight(struct groups groups);
