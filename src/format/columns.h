/* columns.h: the kinds of rows, and the fixed columns of each. Event columns follow these. */
#pragma once

#include "sys/base.h"

enum scope {
    SCOPE_THREAD,
    SCOPE_UNATTRIBUTED,
    SCOPE_REGION,
    SCOPE_INTERVAL,
    SCOPE_ENERGY,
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
    IN_ALL = IN_COUNTED | IN_ENERGY,
};

/* X(identifier, name, the files that have it), in the order in which they are written. */
#define COLUMNS(X)                                           \
    X(SCOPE, "scope", IN_ALL)                                \
    X(RUN, "run", IN_ALL)                                    \
    X(HOST, "host", IN_ALL)                                  \
    X(RANK, "rank", IN_ALL)                                  \
    X(RANKS, "ranks", IN_ALL)                                \
    X(PROCESS_ID, "process_id", IN_ALL)                      \
    X(THREAD_ID, "thread_id", IN_COUNTED)                    \
    X(PID, "pid", IN_ALL)                                    \
    X(PPID, "ppid", IN_ALL)                                  \
    X(TID, "tid", IN_COUNTED)                                \
    X(PROGRAM, "program", IN_ALL)                            \
    X(COMMAND, "command", IN_ALL)                            \
    X(NAME, "name", IN_COUNTED)                              \
    X(ENTRY, "entry", IN_COUNTED)                            \
    X(REGION, "region", IN_REGIONS)                          \
    X(PARENT, "parent", IN_REGIONS)                          \
    X(DEPTH, "depth", IN_REGIONS)                            \
    X(CALLS, "calls", IN_REGIONS)                            \
    X(TICK, "tick", IN_INTERVALS | IN_ENERGY)                \
    X(SOCKET, "socket", IN_ENERGY)                           \
    X(DOMAIN, "domain", IN_ENERGY)                           \
    X(SOURCE, "source", IN_ENERGY)                           \
    X(START, "start", IN_MAIN | IN_INTERVALS | IN_ENERGY)    \
    X(WALL_NS, "wall_ns", IN_ALL)                            \
    X(CPU_NS, "cpu_ns", IN_MAIN | IN_INTERVALS)              \
    X(USER_NS, "user_ns", IN_MAIN)                           \
    X(SYSTEM_NS, "system_ns", IN_MAIN)                       \
    X(VOLUNTARY_SWITCHES, "voluntary_switches", IN_MAIN)     \
    X(INVOLUNTARY_SWITCHES, "involuntary_switches", IN_MAIN) \
    X(ENERGY_UJ, "energy_uj", IN_ENERGY)                     \
    X(END, "end", IN_MAIN)                                   \
    X(MODE, "mode", IN_COUNTED)                              \
    X(COUNTED_PCT, "counted_pct", IN_COUNTED)                \
    X(NOTE, "note", IN_ALL)

enum column {
#define X(identifier, ...) COLUMN_##identifier,
    COLUMNS(X)
#undef X
        COLUMN_COUNT
};

struct column_info {
    char name[23];
    uint8_t scopes;
};

extern const struct column_info column_table[COLUMN_COUNT];

/* With PCSHIM_RAW, each event column is followed by three more with these endings. */
#define RAW_VALUE_SUFFIX ".raw"
#define RAW_ENABLED_SUFFIX ".enabled_ns"
#define RAW_RUNNING_SUFFIX ".running_ns"

/* The fixed column with this name, or COLUMN_COUNT. */
enum column column_named(const char *name, size_t length);
