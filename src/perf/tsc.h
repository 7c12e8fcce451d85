/* tsc.h: from the CPU's time stamp counter to perf's nanoseconds, by an event's first page. */
#pragma once

#include <linux/perf_event.h>

#include "sys/base.h"

struct tsc_conversion {
    uint64_t shift, multiplier, zero;
    uint64_t base_ticks, tick_mask; /* for a counter of fewer than 64 bits */
    bool is_known, is_short;
};

/* is_known is false where the kernel does not trust the counter, as in many virtual machines. */
struct tsc_conversion tsc_conversion_of(const struct perf_event_mmap_page *page);

uint64_t tsc_to_ns(const struct tsc_conversion *conversion, uint64_t ticks);

uint64_t tsc_now(void);
