#include "tool/watch/pace.h"

#include "tool/base/clock.h"

#define SHORTEST_PERIOD_NS (10 * NS_PER_MS)
#define LONGEST_PERIOD_NS NS_PER_S
#define LONGEST_REST_NS (10 * NS_PER_S)
#define SHORTEST_SETTLING_PERIOD_NS (5 * NS_PER_S)

enum {
    AGE_PER_PERIOD = 50,         /* so that a crash loses 2% of the time so far */
    REST_PER_WORK = 200,         /* where scans only insure against a crash */
    COUNTING_REST_PER_WORK = 20, /* where they are all that finds a thread */
    SETTLING_REST_PER_WORK = 1000,
};

uint64_t pace_next_scan(uint64_t started_ns, uint64_t last_find_ns, uint64_t interval_ns,
                        uint64_t work_ns)
{
    uint64_t now_ns = clock_now_ns(), age_ns = growth(MAX_OF(started_ns, last_find_ns), now_ns);
    uint64_t period_ns = MIN_OF(age_ns / AGE_PER_PERIOD, LONGEST_PERIOD_NS);
    period_ns =
        MAX_OF(interval_ns ? MIN_OF(period_ns, interval_ns) : period_ns, SHORTEST_PERIOD_NS);
    uint64_t rest_ns = last_find_ns ? MIN_OF(COUNTING_REST_PER_WORK * work_ns, LONGEST_PERIOD_NS)
                                    : MIN_OF(REST_PER_WORK * work_ns, LONGEST_REST_NS);
    return now_ns + MAX_OF(period_ns, rest_ns);
}

uint64_t pace_next_settling(uint64_t work_ns)
{
    return clock_now_ns() + MAX_OF(SETTLING_REST_PER_WORK * work_ns, SHORTEST_SETTLING_PERIOD_NS);
}
