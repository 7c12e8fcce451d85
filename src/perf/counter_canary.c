#include "perf/counter_canary.h"

#include "perf/counter_open.h"

#if defined(__x86_64__)
#define CAN_EVICT true
#define EVICT "clflush (%0); mfence; lfence"
#elif defined(__aarch64__)
#define CAN_EVICT true
#define EVICT "dc civac, %0; dsb ish"
#else
#define CAN_EVICT false
#define EVICT ""
#endif

void canary_work(void)
{
    volatile uint64_t line = UINT64_C(0x9e3779b97f4a7c15);
    for (int round = 0; round < 4; round++) {
        __asm__ volatile(EVICT : : "r"(&line) : "memory");
        uint64_t bits = line;
        for (int i = 0; i < 16; i++, bits >>= 1)
            if (bits & 1)
                line = bits;
    }
}

/* False if the counter did not open or run. */
static bool count_briefly(struct perf_event_attr attr, uint64_t *value)
{
    attr.size = sizeof attr;
    attr.read_format = COUNTERS_READ_FORMAT;
    attr.pinned = 1;
    int fd = sys_perf_open(&attr, 0, -1);
    if (fd < 0)
        return false;
    canary_work();
    struct group_reading reading;
    bool ran = sys_read(fd, &reading, sizeof reading) > 0 && reading.running_ns > 0;
    sys_close(fd);
    *value = ran ? reading.values[0] : 0;
    return ran;
}

bool canary_is_stuck(uint64_t generic_event)
{
    bool is_cache = generic_event == PERF_COUNT_HW_CACHE_REFERENCES ||
                    generic_event == PERF_COUNT_HW_CACHE_MISSES;
    bool is_caused = generic_event == PERF_COUNT_HW_INSTRUCTIONS ||
                     generic_event == PERF_COUNT_HW_BRANCH_MISSES || (is_cache && CAN_EVICT);
    struct perf_event_attr attr = {.config = generic_event, .exclude_kernel = 1};
    uint64_t value;
    return is_caused && count_briefly(attr, &value) && value == 0;
}

bool probe_pmu_is_dead(void)
{
    return canary_is_stuck(PERF_COUNT_HW_INSTRUCTIONS);
}

bool probe_pmu_is_partial(void)
{
    return canary_is_stuck(PERF_COUNT_HW_CACHE_MISSES) ||
           canary_is_stuck(PERF_COUNT_HW_BRANCH_MISSES);
}

bool probe_ignores_modes(void)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_HW_INSTRUCTIONS};
    attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 1;
    uint64_t value;
    return HAS_RISCV_QUIRKS && count_briefly(attr, &value) && value > 0;
}
