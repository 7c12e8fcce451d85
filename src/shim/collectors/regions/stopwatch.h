/* stopwatch.h: a thread's wall clock, at less than half the price of asking for it.
 *
 * The CPU's ticks carry it on for a short stretch after each true reading, at the rate of the
 * stretch before. So ticks that drift, or differ between CPUs, misplace one stretch at most. */
#pragma once

#include "perf/user_read.h"

enum { STOPWATCH_RATE_SHIFT = 32 };

/* Starts zeroed. */
struct stopwatch {
    uint64_t ticks, ns; /* at the last true reading */
    uint64_t rate;      /* nanoseconds for a tick, shifted up */
    uint64_t stretch;   /* in ticks; 0 until the rate is known */
};

/* The clock of the reader's readings. */
static inline uint64_t true_wall_ns(struct user_reader *reader)
{
    uint64_t reading[SLOT_FIRST_GROUP];
    user_reader_take(reader, 0, 0, reading);
    return reading[SLOT_WALL];
}

uint64_t stopwatch_set(struct stopwatch *watch, struct user_reader *reader);

ALWAYS_INLINE uint64_t stopwatch_ns(struct stopwatch *watch, struct user_reader *reader)
{
    uint64_t ticks = cpu_ticks() - watch->ticks;
    return ticks < watch->stretch ? watch->ns + (ticks * watch->rate >> STOPWATCH_RATE_SHIFT)
                                  : stopwatch_set(watch, reader);
}
