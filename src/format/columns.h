/* columns.h: the kinds of rows, and the one table of their fixed columns. */
#pragma once

#include "sys/base.h"

enum scope {
    SCOPE_THREAD,
    SCOPE_UNATTRIBUTED,
    SCOPE_REGION,
    SCOPE_INTERVAL,
    SCOPE_ENERGY,
    SCOPE_WAIT,
    SCOPE_STACK,
    SCOPE_COUNT
};

struct scope_info {
    char name[16];
    char file_suffix[16]; /* replaces the .csv of the main report; empty for that report itself */
};

extern const struct scope_info scope_table[SCOPE_COUNT];

enum {
    IN_MAIN = 1 << SCOPE_THREAD | 1 << SCOPE_UNATTRIBUTED,
    IN_REGIONS = 1 << SCOPE_REGION,
    IN_INTERVALS = 1 << SCOPE_INTERVAL,
    IN_ENERGY = 1 << SCOPE_ENERGY,
    IN_COUNTED = IN_MAIN | IN_REGIONS | IN_INTERVALS, /* the files that have event columns */
    IN_WAITS = 1 << SCOPE_WAIT,
    IN_STACKS = 1 << SCOPE_STACK,
    IN_SAMPLED = IN_WAITS | IN_STACKS,
    IN_THREADS = IN_COUNTED | IN_SAMPLED, /* those whose rows are a thread's */
    IN_ALL = IN_THREADS | IN_ENERGY,
};

enum unit {
    UNIT_NONE,
    UNIT_TEXT,
    UNIT_ID, /* a number that names something, such as a pid */
    UNIT_COUNT,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_MICROJOULES,
    UNIT_SHARE, /* a fraction, which people see as a percentage */
    UNIT_RATIO,
    UNIT_FACTOR,
    UNIT_PERCENT, /* from 0 to 100 */
};

/* What a column holds for several rows together. */
enum adding {
    ADDS_NEVER,
    ADDS_SUM,
    ADDS_LARGEST,
    ADDS_LATEST,
    ADDS_SPAN, /* threads run side by side: from the first start to the last end */
};

/* What a label describes. Rows that share that thing share the label. */
enum owner {
    OF_RUN,
    OF_HOST,
    OF_RANK,
    OF_PROGRAM,
    OF_PROCESS,
    OF_NAME,
    OF_POOL,
    OF_THREAD,
    OF_REGION,
    OF_WAIT,
    OF_ROW,
};

/* In the order in which they are written; event columns follow. A label says who, where or how, and
 * never adds up. An amount does. The tool reads, merges and shows a column by its entry alone.
 *
 *     LABEL(identifier, name, the files that have it, unit, owner)
 *     AMOUNT(identifier, name, the files that have it, unit, adding)
 */
#define COLUMNS(LABEL, AMOUNT)                                                          \
    LABEL(SCOPE, "scope", IN_ALL, UNIT_TEXT, OF_ROW)                                    \
    LABEL(RUN, "run", IN_ALL, UNIT_TEXT, OF_RUN)                                        \
    LABEL(HOST, "host", IN_ALL, UNIT_TEXT, OF_HOST)                                     \
    LABEL(RANK, "rank", IN_ALL, UNIT_ID, OF_RANK)                                       \
    LABEL(RANKS, "ranks", IN_ALL, UNIT_ID, OF_RANK)                                     \
    LABEL(PROCESS_ID, "process_id", IN_ALL, UNIT_TEXT, OF_PROCESS)                      \
    LABEL(THREAD_ID, "thread_id", IN_THREADS, UNIT_TEXT, OF_THREAD)                     \
    LABEL(PID, "pid", IN_ALL, UNIT_ID, OF_PROCESS)                                      \
    LABEL(PPID, "ppid", IN_ALL, UNIT_ID, OF_PROCESS)                                    \
    LABEL(TID, "tid", IN_THREADS, UNIT_ID, OF_THREAD)                                   \
    LABEL(PROGRAM, "program", IN_ALL, UNIT_TEXT, OF_PROGRAM)                            \
    LABEL(COMMAND, "command", IN_ALL, UNIT_TEXT, OF_PROCESS)                            \
    LABEL(NAME, "name", IN_THREADS, UNIT_TEXT, OF_NAME)                                 \
    LABEL(ENTRY, "entry", IN_THREADS, UNIT_TEXT, OF_POOL)                               \
    LABEL(REGION, "region", IN_REGIONS, UNIT_TEXT, OF_REGION)                           \
    LABEL(PARENT, "parent", IN_REGIONS, UNIT_TEXT, OF_REGION)                           \
    LABEL(DEPTH, "depth", IN_REGIONS, UNIT_ID, OF_REGION)                               \
    AMOUNT(CALLS, "calls", IN_REGIONS, UNIT_COUNT, ADDS_SUM)                            \
    LABEL(TICK, "tick", IN_INTERVALS | IN_ENERGY, UNIT_ID, OF_ROW)                      \
    LABEL(SOCKET, "socket", IN_ENERGY, UNIT_TEXT, OF_ROW)                               \
    LABEL(DOMAIN, "domain", IN_ENERGY, UNIT_TEXT, OF_ROW)                               \
    LABEL(SOURCE, "source", IN_ENERGY, UNIT_TEXT, OF_ROW)                               \
    LABEL(START, "start", IN_MAIN | IN_INTERVALS | IN_ENERGY, UNIT_TEXT, OF_ROW)        \
    AMOUNT(WALL_NS, "wall_ns", IN_COUNTED | IN_ENERGY, UNIT_NS, ADDS_SPAN)              \
    AMOUNT(CPU_NS, "cpu_ns", IN_MAIN | IN_INTERVALS, UNIT_NS, ADDS_SUM)                 \
    AMOUNT(USER_NS, "user_ns", IN_MAIN, UNIT_NS, ADDS_SUM)                              \
    AMOUNT(SYSTEM_NS, "system_ns", IN_MAIN, UNIT_NS, ADDS_SUM)                          \
    AMOUNT(VOLUNTARY_SWITCHES, "voluntary_switches", IN_MAIN, UNIT_COUNT, ADDS_SUM)     \
    AMOUNT(INVOLUNTARY_SWITCHES, "involuntary_switches", IN_MAIN, UNIT_COUNT, ADDS_SUM) \
    AMOUNT(ENERGY_UJ, "energy_uj", IN_ENERGY, UNIT_MICROJOULES, ADDS_SUM)               \
    LABEL(END, "end", IN_MAIN, UNIT_TEXT, OF_THREAD)                                    \
    LABEL(MODE, "mode", IN_COUNTED, UNIT_TEXT, OF_ROW)                                  \
    LABEL(COUNTED_PCT, "counted_pct", IN_COUNTED, UNIT_PERCENT, OF_ROW)                 \
    LABEL(TITLE, "title", IN_MAIN | IN_SAMPLED, UNIT_TEXT, OF_PROCESS)                  \
    LABEL(ROUTINE, "routine", IN_MAIN | IN_SAMPLED, UNIT_TEXT, OF_POOL)                 \
    LABEL(LAST_CPU, "last_cpu", IN_MAIN, UNIT_ID, OF_THREAD)                            \
    LABEL(ALLOWED_CPUS, "allowed_cpus", IN_MAIN, UNIT_TEXT, OF_THREAD)                  \
    AMOUNT(PEAK_RSS_BYTES, "peak_rss_bytes", IN_MAIN, UNIT_BYTES, ADDS_LARGEST)         \
    AMOUNT(RSS_BYTES, "rss_bytes", IN_INTERVALS, UNIT_BYTES, ADDS_LATEST)               \
    LABEL(WAIT, "wait", IN_SAMPLED, UNIT_TEXT, OF_WAIT)                                 \
    LABEL(OBJECT, "object", IN_SAMPLED, UNIT_TEXT, OF_WAIT)                             \
    LABEL(SITE, "site", IN_WAITS, UNIT_TEXT, OF_WAIT)                                   \
    LABEL(STACK, "stack", IN_STACKS, UNIT_TEXT, OF_ROW)                                 \
    AMOUNT(WAIT_NS, "wait_ns", IN_SAMPLED, UNIT_NS, ADDS_SUM)                           \
    AMOUNT(SAMPLES, "samples", IN_SAMPLED, UNIT_COUNT, ADDS_SUM)                        \
    LABEL(HOLDER, "holder", IN_WAITS, UNIT_TEXT, OF_WAIT)                               \
    LABEL(HELD_SAMPLES, "held_samples", IN_WAITS, UNIT_ID, OF_WAIT)                     \
    LABEL(JOB, "job", IN_ALL, UNIT_TEXT, OF_RUN)                                        \
    LABEL(NOTE, "note", IN_ALL, UNIT_TEXT, OF_ROW)

enum fixed_column {
#define X(identifier, ...) COLUMN_##identifier,
    COLUMNS(X, X)
#undef X
        COLUMN_COUNT
};

struct column_info {
    char name[24];
    uint8_t scopes, unit, adding, owner;
};

extern const struct column_info column_table[COLUMN_COUNT];

/* With PCSHIM_RAW, each event column is followed by three more with these endings. */
#define RAW_VALUE_SUFFIX ".raw"
#define RAW_ENABLED_SUFFIX ".enabled_ns"
#define RAW_RUNNING_SUFFIX ".running_ns"

/* The fixed column with this name, or COLUMN_COUNT. */
enum fixed_column fixed_column_named(const char *name, size_t length);

/* Whether only the files of --waits have it. They have no events, so an event may take its name. */
static inline bool column_is_of_waits(enum fixed_column column)
{
    return column != COLUMN_COUNT && !(column_table[column].scopes & ~IN_SAMPLED);
}

bool column_is_raw(const char *name);

/* Whether no event may have this name, because the report uses it. */
bool column_name_is_taken(const char *name);
