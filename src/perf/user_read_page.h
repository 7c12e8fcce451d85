/* user_read_page.h: the page that the kernel shares for an event, and the registers that it names.
 *
 * The kernel changes a running event's page only while its thread is interrupted, so compiler
 * barriers are enough for that thread. No other thread may read the counter registers. */
#pragma once

#include "sys/base.h"

/* The start of struct perf_event_mmap_page, with its capability bits as one word. */
struct event_page {
    uint32_t version, compat_version;
    uint32_t lock;
    uint32_t index; /* 1 + the counter's number; 0 while it cannot be read */
    uint64_t offset;
    uint64_t time_enabled, time_running;
    uint64_t capabilities;
    uint16_t pmc_width, time_shift;
    uint32_t time_mult;
    uint64_t time_offset, time_zero;
};

enum {
    PAGE_CAN_READ = 1 << 2,
    PAGE_CLOCK = 1 << 3 | 1 << 4, /* cap_user_time and cap_user_time_zero */
};

#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// clang-format off
#define COUNTERS_3_TO_30(X)                                                             \
    X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) \
    X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30)
// clang-format on

#define RETURN_REGISTER(index, instruction)         \
    case index:                                     \
        __asm__ volatile(instruction : "=r"(*raw)); \
        return true;

#if defined(__x86_64__)

/* The kernel withdraws the pages' clock if it finds the TSC unstable. */
#define CLOCK_MAY_GO true
/* Whether reading a counter that has just been stopped is an illegal instruction. */
#define STOPPED_COUNTERS_TRAP false

ALWAYS_INLINE bool cpu_counter(uint32_t index, uint64_t *raw)
{
    if (!index)
        return false;
    *raw = __builtin_ia32_rdpmc((int)(index - 1));
    return true;
}

/* Intel's core types differ in their other counters, and reading one that is absent is a fault. */
ALWAYS_INLINE bool every_core_type_has(uint32_t index)
{
    enum { FIXED = 1 << 30, LEAST_GENERAL = 4, LEAST_FIXED = 3 };
    return index - 1 < LEAST_GENERAL || index - 1 - FIXED < LEAST_FIXED;
}

ALWAYS_INLINE uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

#define CLOCK_MAY_GO false
#define STOPPED_COUNTERS_TRAP true

ALWAYS_INLINE bool cpu_counter(uint32_t index, uint64_t *raw)
{
    // clang-format off
    switch (index) {
#define X(number) RETURN_REGISTER(number + 1, "mrs %0, pmevcntr" #number "_el0")
    X(0) X(1) X(2) COUNTERS_3_TO_30(X)
#undef X
    RETURN_REGISTER(32, "mrs %0, pmccntr_el0")
    RETURN_REGISTER(33, "mrs %0, s3_3_c9_c4_0") /* pmicntr_el0 */
    default:
        return false;
    }
    // clang-format on
}

ALWAYS_INLINE uint64_t cpu_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

#else

#define CLOCK_MAY_GO false
#define STOPPED_COUNTERS_TRAP true

ALWAYS_INLINE bool cpu_counter(uint32_t index, uint64_t *raw)
{
    // clang-format off
    switch (index) {
#define X(number) RETURN_REGISTER(number + 1, "csrr %0, 0xc00 + " #number)
    X(0) X(2) COUNTERS_3_TO_30(X) X(31)
#undef X
    default:
        return false;
    }
    // clang-format on
}

ALWAYS_INLINE uint64_t cpu_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("rdtime %0" : "=r"(ticks));
    return ticks;
}

#endif

#ifndef __x86_64__
ALWAYS_INLINE bool every_core_type_has(uint32_t index)
{
    (void)index;
    return false;
}
#endif

ALWAYS_INLINE uint32_t page_sequence(const struct event_page *page)
{
    COMPILER_BARRIER();
    uint32_t sequence = page->lock;
    COMPILER_BARRIER();
    return sequence;
}

ALWAYS_INLINE bool page_has_clock(const struct event_page *page)
{
    return (page->capabilities & PAGE_CLOCK) == PAGE_CLOCK;
}

/* Add time_zero for a clock, or time_offset for the time since the page was written.
 * time_mask does not matter: these CPUs' timers run for decades before they wrap. */
ALWAYS_INLINE uint64_t page_scaled_ticks(const struct event_page *page)
{
    uint64_t ticks = cpu_ticks();
    unsigned shift = page->time_shift & 63U;
    uint64_t high = ticks >> shift, low = ticks - (high << shift);
    return high * page->time_mult + (low * page->time_mult >> shift);
}

/* On a hybrid CPU the thread may move to another core type once the index has been loaded. */
ALWAYS_INLINE bool page_value(const struct event_page *page, bool hybrid, uint64_t *value)
{
    uint64_t raw;
    uint32_t index = __atomic_load_n(&page->index, __ATOMIC_RELAXED);
    if ((hybrid && !every_core_type_has(index)) || !cpu_counter(index, &raw))
        return false;
    unsigned unused_bits = -(unsigned)page->pmc_width & 63U;
    *value = page->offset + (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
    return true;
}

/* pages ends with NULL. False if an event is on no readable counter, or the kernel came between. */
ALWAYS_INLINE bool pages_read_values(const struct event_page *const *pages, bool hybrid,
                                     uint64_t *values)
{
    for (const struct event_page *page; (page = *pages++);) {
        uint32_t sequence = page_sequence(page);
        if (!page_value(page, hybrid, values++) || page_sequence(page) != sequence)
            return false;
    }
    return true;
}

/* Reads a group whose pages had a clock into enabled_ns, running_ns and its values. */
ALWAYS_INLINE bool pages_read_group(const struct event_page *const *pages, bool hybrid,
                                    uint64_t *wall_ns, uint64_t *out)
{
    const struct event_page *leader = *pages;
    uint32_t sequence = page_sequence(leader);
    if (CLOCK_MAY_GO && !page_has_clock(leader))
        return false;
    uint64_t ns = page_scaled_ticks(leader), since_ns = leader->time_offset + ns;
    uint64_t enabled_ns = leader->time_enabled + since_ns;
    uint64_t running_ns = leader->time_running + since_ns;
    *wall_ns = leader->time_zero + ns;
    out[0] = enabled_ns;
    out[1] = running_ns;
    return page_value(leader, hybrid, out + 2) && pages_read_values(pages + 1, hybrid, out + 3) &&
           page_sequence(leader) == sequence;
}
