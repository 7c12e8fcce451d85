/* tick.h: ticks lie at multiples of the interval in Unix time, so all processes agree on them. */
#pragma once

#include "sys/base.h"

/* After a tick comes a rest of this many times its length, so slow ticks are thinned out. */
enum { TICK_REST_PER_WORK = 2 };

/* The number of the tick that a moment falls in. A row has that of its start. */
static inline uint64_t tick_at(uint64_t unix_ns, uint64_t interval_ns)
{
    return unix_ns / interval_ns;
}

static inline uint64_t tick_start_ns(uint64_t unix_ns, uint64_t interval_ns)
{
    return unix_ns - unix_ns % interval_ns;
}

static inline uint64_t tick_end_ns(uint64_t unix_ns, uint64_t interval_ns)
{
    return tick_start_ns(unix_ns, interval_ns) + interval_ns;
}
