/* group.h: sums of rows by key. Memory follows the number of groups.
 *
 *     struct grouping *pools = grouping_create(KEY_POOL);
 *     grouping_add(pools, row);   (for each row)
 *     struct groups groups = grouping_sorted(pools, false);
 */
#pragma once

#include "format/waits.h"
#include "tool/read/row.h"

/* Bits. With none, all rows fall into one group. */
enum group_key {
    KEY_JOB = 1 << 0,
    KEY_RUN = 1 << 1,
    KEY_HOST = 1 << 2,
    KEY_RANK = 1 << 3,
    KEY_PROGRAM = 1 << 4,
    KEY_PROCESS = 1 << 5,
    KEY_POOL = 1 << 6, /* program, pool_name() and entry: the lines of the default table */
    KEY_NAME = 1 << 7,
    KEY_THREAD = 1 << 8,
    KEY_REGION = 1 << 9, /* with its parent */
    KEY_WAIT = 1 << 10,  /* with its object and site */
    KEY_INTERVAL = 1 << 11,
    KEY_FUNCTION = 1 << 12, /* of samples, which no group holds: see function_totals.h */
};

/* The kinds of row that these keys sort. */
static inline unsigned keys_scopes(unsigned keys)
{
    if (keys & KEY_INTERVAL)
        return IN_INTERVALS;
    if (keys & KEY_REGION)
        return IN_REGIONS;
    return keys & KEY_WAIT ? IN_WAITS : IN_MAIN | IN_INTERVALS;
}

/* Reads "rank,name". Complains and returns false if a key is unknown. */
bool group_keys_parse(const char *list, unsigned *keys);
const char *group_key_name(enum group_key key);

/* "rank, name". Free it. */
char *group_keys_name(unsigned keys);

/* Whether these keys give each thread a group of its own. */
static inline bool keys_keep_threads(unsigned keys)
{
    return (keys & KEY_THREAD) && !(keys & (KEY_REGION | KEY_WAIT | KEY_INTERVAL));
}

/* Whether a group by these keys adds up the runs of a batch job. What belongs to one run, such as a
 * rank, keeps them apart. */
static inline bool keys_join_runs(unsigned keys)
{
    return (keys & KEY_JOB) &&
           !(keys & ~(unsigned)(KEY_JOB | KEY_HOST | KEY_PROGRAM | KEY_POOL | KEY_NAME));
}

/* The cycles of a big job do not fit in 64 bits. */
typedef unsigned __int128 wide_count;

/* One amount over a group's rows. */
struct sum {
    wide_count value; /* added up as its column says */
    uint64_t rows;    /* that measured it; 0 means not measured, which is not a sum of 0 */
    uint64_t cpu_ns, remainders; /* of those rows */
    uint64_t end_ns;             /* of the row that a latest value is from */
    /* Over the threads that measured it. Unattributed rows are no threads. */
    uint64_t threads, min, max;
    wide_count thread_sum;
};

struct groups {
    struct group **list;
    size_t count;
    struct grouping *grouping; /* that they came from, or NULL */
};

/* Who was seen to hold a lock, and how often. */
struct holder {
    char *name;
    uint64_t samples;
};

struct group {
    struct loaded_row *first; /* says who, as far as the keys go */
    char *label;              /* for people; set by grouping_sorted. Not yet safe for a terminal */
    uint64_t tick;            /* by interval; else 0 */
    size_t place;             /* in the list that grouping_sorted gave */
    uint64_t rows, threads, processes;
    uint64_t start_ns, end_ns; /* 0 if no row has a start */
    uint32_t notes;
    double counted_pct; /* the lowest, or negative */
    bool names_differ, hosts_differ, jobs_differ, ranks_differ, pids_differ, modes_differ;
    bool from_intervals;
    struct {
        uint64_t rows, cpu_ns, user_ns, system_ns;
    } remainder;
    struct {
        uint64_t rank, tid;
        char name[32];
    } heaviest; /* the thread with the most CPU time, or in a region the most wall time */
    char *heaviest_command; /* if that is a main thread */
    struct holder *holders; /* the most frequent first */
    size_t holder_count;

    /* Set by summary_load. */
    bool is_launcher;      /* mpirun itself, which is no rank */
    bool lacks_rows;       /* it stands for a whole run, some of whose work is in no row at all */
    uint64_t runs;         /* where the keys join them; else 0 */
    uint64_t ranks;        /* of a whole run that is compared with others; else 0 */
    struct groups by_rank; /* a region's parts */
    const struct group *work;            /* of a waiting region: the one that it waits for */
    const struct rank_time *rank_time;   /* of a rank with MPI regions; else NULL */
    const struct efficiency *efficiency; /* of a whole run that has one; else NULL */
    const struct group *baseline; /* of a whole run: the one that its speed-up is over, or NULL */
    struct group *waiters;        /* of a wait: the threads whose lives it is a part of, or NULL */
    double *waited_ns;            /* of such threads, by kind; else NULL */

    int sum_count;
    struct sum *sums;
};

/* Any amount may be asked for, NO_AMOUNT too. */
static inline const struct sum *group_sum(const struct group *group, int amount)
{
    static const struct sum nothing;
    return amount >= 0 && amount < group->sum_count ? &group->sums[amount] : &nothing;
}

/* The amount as its column adds up. Negative if not measured. */
double group_figure(const struct group *group, int amount);

/* above / below. Negative unless the same rows measured both, without which it means nothing. */
double group_ratio(const struct group *group, int above, int below);

/* The count for each second of the CPU time that it covers. Negative if that is none. */
double group_rate(const struct group *group, int amount);

/* CPU time; for regions, wall time; for waits, their own. */
int group_weight_amount(const struct group *group);
double group_weight(const struct group *group);

/* A group of one's own starts zeroed. */
void group_add_row(struct group *group, const struct loaded_row *row);
void group_add_group(struct group *group, const struct group *other);
void group_release(struct group *group);

struct grouping *grouping_create(unsigned keys);
void grouping_destroy(struct grouping *grouping);
struct group *grouping_add(struct grouping *grouping, const struct loaded_row *row);

/* The group that a row falls into, or NULL if there is none yet. */
struct group *grouping_find(struct grouping *grouping, const struct loaded_row *row);

/* Labels the groups and lists them, heaviest first. The list is the grouping's, may be reordered,
 * and lasts until the next call. */
struct groups grouping_sorted(struct grouping *grouping, bool rankless_is_launcher);

/* A list of one's own, to be reordered and freed. */
struct groups groups_copy(struct groups groups);

/* Rank 2 comes before rank 10, and an earlier interval before a later one. */
void groups_sort_by_label(struct groups groups);
void groups_sort_by_weight(struct groups groups);
