/* families.h: the events of a whole tree of processes, with or without thread rows.
 *
 * Each thread that is there at the start gets a second set of counters, which all the threads and
 * processes that descend from it inherit. */
#pragma once

#include "tool/watch/counting.h"

/* All zeros is "none". */
struct families {
    const struct event_set *events;
    struct counters **list;
    size_t count;
    uint64_t left_out; /* a bit for each event */
};

/* The thread must have been listed before the first of these calls, or it may have inherited
 * counters already. */
void families_add_thread(struct families *families, const struct event_set *events, pid_t tid);

/* For the next program that pcrun starts. It leaves out hardware events that would not all find a
 * second counter, since the threads' own would then be estimates too. */
void families_add_program(struct families *families, const struct event_set *events);

void families_close(struct families *families);

/* Fills the cells that they can, and returns their threads' time on a CPU. The span has the whole
 * tree's usage, if that is known. */
uint64_t families_take(struct families *families, struct timespan *span);
