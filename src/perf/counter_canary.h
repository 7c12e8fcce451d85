/* counter_canary.h: brief counts of known work on the calling thread, which show whether a PMU that
 * opens events also counts them. They displace the thread's other counters for a moment. */
#pragma once

#include "events/event.h"

/* Runs into a few misses of every cache and of the branch predictor. */
void canary_work(void);

/* Whether this generic event is one that canary_work must cause, and yet stays 0. */
bool canary_is_stuck(uint64_t generic_event);

/* Whether the core PMU opens events and then counts not even instructions. */
bool probe_pmu_is_dead(void);

/* Whether it holds some events at 0, as hypervisors do with those that would tell a guest of its
 * neighbours. */
bool probe_pmu_is_partial(void);

/* Whether the core PMU counts in the modes that an event excludes. */
bool probe_ignores_modes(void);
