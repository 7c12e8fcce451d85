/* families.h: the whole work of an attached process, with or without thread rows.
 *
 * Each thread that is there at the start gets a second set of counters, which all the threads and
 * processes that descend from it inherit. */
#pragma once

#include <time.h>

#include "tool/watch/watched.h"

struct families {
    pid_t pid;
    const struct event_set *events;
    struct counters **list;
    size_t count;
    clockid_t process_clock;
    bool has_clock;
    uint64_t process_start_ns, process_now_ns;
    uint64_t rows_cpu_ns, rows_enabled_ns;
};

/* tids were all listed before this call, so none of them can inherit from another. */
void families_open(struct families *families, const struct event_set *events, pid_t pid,
                   const pid_t *tids, size_t count);
void families_close(struct families *families);

/* Notes the process's CPU time, which cannot be read after its end. The first call sets the zero.
 */
void families_look(struct families *families);

/* A row tells how the counters' clock, which runs on through stolen time, relates to CPU time. */
void families_note_row(struct families *families, const struct timespan *row);

/* Fills in the CPU time, notes and cells. */
void families_take(struct families *families, struct timespan *span);
