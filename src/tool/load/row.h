/* row.h: a row of a saved report, with its cells typed. */
#pragma once

#include "format/columns.h"
#include "format/notes.h"

/* A metric is a column that adds up: these, and then every event column that any file has. */
enum {
    METRIC_WALL_NS,
    METRIC_CPU_NS,
    METRIC_USER_NS,
    METRIC_SYSTEM_NS,
    METRIC_VOLUNTARY_SWITCHES,
    METRIC_INVOLUNTARY_SWITCHES,
    METRIC_CALLS,
    METRIC_ENERGY_UJ,
    METRIC_FIRST_EVENT,
    METRICS_MAX = 1024,
    NO_METRIC = -1,
};

struct metric {
    const char *name;
    unsigned scopes; /* IN_MAIN and so on: the kinds of file that have the column */
    bool raw;        /* EVENT.raw, EVENT.enabled_ns or EVENT.running_ns, and not an event */
};

/* Indexes never change. The list can grow during the first reading of a file with two headers. */
struct metrics {
    int count;
    struct metric *list;
};

void metrics_init(struct metrics *metrics);
void metrics_free(struct metrics *metrics);
int metrics_find(const struct metrics *metrics, const char *name); /* or NO_METRIC */
int metrics_add(struct metrics *metrics, const char *name);        /* NO_METRIC past the limit */

/* The PCSHIM_RAW column of an event with this suffix, or NO_METRIC. */
int metrics_find_raw(const struct metrics *metrics, int event, const char *suffix);

/* An empty cell is not measured, and its value is 0. */
struct loaded_count {
    uint64_t value;
    bool measured;
    bool in_file; /* the row's file has the column */
};

struct loaded_row {
    enum scope scope;
    const char *text[COLUMN_COUNT]; /* never NULL. For text columns; a formula's guard is removed */
    uint64_t rank, ranks, pid, ppid, tid, depth, tick;
    uint64_t start_ns;  /* Unix time, or 0 if the row has none */
    double counted_pct; /* negative if empty */
    uint32_t notes;
    bool from_intervals; /* summed from interval rows */
    int metric_count;
    struct loaded_count *counts; /* by metric */
};

/* The columns whose text a row keeps. */
#define COLUMN_BIT(identifier) (UINT64_C(1) << COLUMN_##identifier)
#define TEXT_COLUMNS                                                                       \
    (COLUMN_BIT(RUN) | COLUMN_BIT(HOST) | COLUMN_BIT(PROCESS_ID) | COLUMN_BIT(THREAD_ID) | \
     COLUMN_BIT(PROGRAM) | COLUMN_BIT(COMMAND) | COLUMN_BIT(NAME) | COLUMN_BIT(ENTRY) |    \
     COLUMN_BIT(REGION) | COLUMN_BIT(PARENT) | COLUMN_BIT(SOCKET) | COLUMN_BIT(DOMAIN) |   \
     COLUMN_BIT(SOURCE) | COLUMN_BIT(END) | COLUMN_BIT(MODE))

/* Any metric may be asked for, NO_METRIC too. */
static inline struct loaded_count row_count(const struct loaded_row *row, int metric)
{
    return metric >= 0 && metric < row->metric_count ? row->counts[metric]
                                                     : (struct loaded_count){0};
}

static inline uint64_t row_end_ns(const struct loaded_row *row)
{
    return row->start_ns + row_count(row, METRIC_WALL_NS).value;
}

/* Rank 0 of 1: a process outside any launcher, or the launcher itself. */
static inline bool row_is_rankless(const struct loaded_row *row)
{
    return row->rank == 0 && row->ranks <= 1;
}

/* A visitor's row lasts only for the call. This copy is one block, for free(). */
struct loaded_row *row_copy(const struct loaded_row *row);

typedef void row_visitor(const struct loaded_row *row, void *context);
