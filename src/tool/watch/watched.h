/* watched.h: one thread of another process, seen through its own counters and /proc. */
#pragma once

#include "format/identity.h"
#include "record/tally.h"
#include "tool/base/lookup.h"

struct watched {
    UT_hash_handle hh; /* keyed by identity.tid */
    struct thread_identity identity;
    pid_t pid;
    const struct event_set *events;
    struct counters *counters;
    struct tally *tally;
    uint32_t notes;

    struct usage usage; /* at the last look */
    uint64_t looked_at_ns, enabled_at_look_ns;
};

/* Starts to count it. NULL if it has ended. */
struct watched *watched_open(const struct event_set *events, pid_t pid, pid_t tid, uint64_t serial);
void watched_close(struct watched *thread);

/* Notes what /proc says, which it will not once the thread has ended. Returns false if it has. */
bool watched_look(struct watched *thread);

/* Brings the last look up to the thread's end, as far as its counters tell. */
void watched_settle_end(struct watched *thread);

/* The delta from the last span to the last look. If row is not NULL it is the final one, and row
 * gets the sum of all. */
void watched_take_span(struct watched *thread, struct timespan *span, struct timespan *row);

/* Whether it has ended, and only waits to be collected. */
bool task_is_over(pid_t pid, pid_t tid);

void counters_open_outside(struct counters *counters, const struct event_set *events,
                           struct counters_target target);
