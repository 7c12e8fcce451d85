#include "tool/watch/pace.h"

#include <stdlib.h>

#include "tool/base/clock.h"

#define LONGEST_PERIOD_NS NS_PER_S
#define SHORTEST_SETTLING_PERIOD_NS (5 * NS_PER_S)

enum {
    AGE_PER_PERIOD = 50, /* so that a crash loses 2% of the time so far */
    AGE_PER_READING = 16,
    ROUND_TIME_PER_WORK = 30,
    SETTLING_TIME_PER_WORK = 1000,
};

struct pace {
    uint64_t shortest_period_ns, longest_rest_ns;
    uint64_t time_per_work;
    uint64_t burst_ns; /* how far back unused time counts */
};

/* While all processes have a shim, scans only insure against a crash. Once the watcher counts
 * threads, scans are all that finds them, and so come more often. */
static const struct pace insuring = {10 * NS_PER_MS, 10 * NS_PER_S, 200, 2 * NS_PER_S};
static const struct pace counting = {3 * NS_PER_MS, NS_PER_S, 20, NS_PER_S};

uint64_t pace_first_scan(bool is_counting)
{
    return clock_now_ns() + (is_counting ? counting : insuring).shortest_period_ns;
}

uint64_t pace_next_scan(uint64_t started_ns, uint64_t last_find_ns, uint64_t interval_ns,
                        uint64_t work_ns)
{
    static uint64_t paid_until_ns;
    uint64_t now_ns = clock_now_ns(), age_ns = growth(MAX_OF(started_ns, last_find_ns), now_ns);
    const struct pace *pace = last_find_ns ? &counting : &insuring;
    uint64_t period_ns = MIN_OF(age_ns / AGE_PER_PERIOD, LONGEST_PERIOD_NS);
    if (interval_ns)
        period_ns = MIN_OF(period_ns, interval_ns);
    paid_until_ns = MAX_OF(paid_until_ns, now_ns - pace->burst_ns) + pace->time_per_work * work_ns;
    paid_until_ns = MIN_OF(paid_until_ns, now_ns + pace->longest_rest_ns);
    return MAX_OF(now_ns + MAX_OF(period_ns, pace->shortest_period_ns), paid_until_ns);
}

uint64_t pace_next_settling(uint64_t work_ns)
{
    return clock_now_ns() + MAX_OF(SETTLING_TIME_PER_WORK * work_ns, SHORTEST_SETTLING_PERIOD_NS);
}

bool pace_wants_reading(uint64_t found_at_ns, uint64_t read_at_ns)
{
    uint64_t now_ns = clock_now_ns();
    return growth(read_at_ns, now_ns) > growth(found_at_ns, now_ns) / AGE_PER_READING;
}

/* The period varies, so that it cannot fall into step with the program. One costly round is mostly
 * the reading of a new file's symbols, and costs no samples. */
uint64_t pace_next_round(uint64_t work_ns)
{
    static uint64_t last_work_ns;
    uint64_t period_ns =
        MAX_OF(WAITS_PERIOD_NS, ROUND_TIME_PER_WORK * MIN_OF(work_ns, last_work_ns));
    last_work_ns = work_ns;
    return clock_now_ns() + period_ns / 2 + (uint64_t)(drand48() * (double)period_ns);
}
