/* counting.h: the intervals and the row of a watched thread. */
#pragma once

#include "tool/watch/watched.h"

/* For counters_free. A few descriptors are kept free meanwhile, for /proc and the report. */
struct counters *counters_open_outside(const struct event_set *events,
                                       struct counters_target target);

struct counting_start {
    struct counters *counters;  /* open since before its first look; they become the thread's */
    const struct usage *before; /* the usage that its row leaves out; NULL: all so far */
    uint64_t not_before_ns;
    bool is_late; /* it has run before they opened */
};

void counting_start(struct watched *thread, const struct watch *watch, struct counting_start start);

/* With its shim's counters and tally, which all become the thread's. */
void counting_join(struct watched *thread, const struct watch *watch, struct counters *counters,
                   struct share *share);

/* Writes an interval, if its last one ended before the present tick. */
void counting_tick(struct watched *thread, const struct watch *watch, uint64_t now_ns);

/* Writes the last interval and the row, unless its shim has. With END_EXEC, a thread that goes on
 * is counted up to the last look: what came after may be the next program's shim's to report. */
void counting_finish(struct watched *thread, struct watch *watch, enum row_end end);
