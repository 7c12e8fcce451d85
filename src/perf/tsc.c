#include "perf/tsc.h"

/* Linux 5.9 added these; older headers have no names for them. */
enum { CAPABILITY_TIME_SHORT = 1 << 5, WORD_TIME_CYCLES = 10, WORD_TIME_MASK = 11 };

struct tsc_conversion tsc_conversion_of(const struct perf_event_mmap_page *page)
{
    typedef uint64_t __attribute__((may_alias)) word;
    const volatile struct perf_event_mmap_page *shared = page;
    const volatile word *words = (const volatile word *)page;
    for (;;) {
        uint32_t sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
        struct tsc_conversion conversion = {.shift = shared->time_shift,
                                            .multiplier = shared->time_mult,
                                            .zero = shared->time_zero,
                                            .base_ticks = words[WORD_TIME_CYCLES],
                                            .tick_mask = words[WORD_TIME_MASK],
                                            .is_known = shared->cap_user_time_zero,
                                            .is_short =
                                                shared->capabilities & CAPABILITY_TIME_SHORT};
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (sequence % 2 == 0 && shared->lock == sequence)
            return conversion;
    }
}

uint64_t tsc_to_ns(const struct tsc_conversion *conversion, uint64_t ticks)
{
    if (conversion->is_short)
        ticks = conversion->base_ticks + ((ticks - conversion->base_ticks) & conversion->tick_mask);
    return conversion->zero +
           (uint64_t)((unsigned __int128)ticks * conversion->multiplier >> conversion->shift);
}

uint64_t tsc_now(void)
{
    uint64_t ticks;
#if defined(__x86_64__)
    __asm__ volatile("lfence; rdtsc; shl $32, %%rdx; or %%rdx, %0"
                     : "=a"(ticks)
                     :
                     : "rdx", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
#else
    __asm__ volatile("rdtime %0" : "=r"(ticks) : : "memory");
#endif
    return ticks;
}
