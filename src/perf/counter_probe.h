/* counter_probe.h: trials on the calling thread that find out what a PMU really does. */
#pragma once

#include "events/event.h"

/* Gives a fault to each event that cannot be counted, and regroups the others so that every group
 * can run. None of the set's counters may be open. */
void probe_set(struct event_set *set);

/* Whether the core PMU opens events and then counts not even instructions. */
bool probe_pmu_is_dead(void);

/* Whether the core PMU counts in the modes that an event excludes. */
bool probe_ignores_modes(void);
