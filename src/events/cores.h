/* cores.h: fitting hardware events to this machine's core PMUs. */
#pragma once

#include "events/event.h"
#include "events/pmu.h"

/* events_fit_cores, for a caller that has found the PMUs already. */
bool events_fit_to(struct event_set *set, const struct core_pmus *cores);

/* Makes a generic or raw encoding count on one core type of a hybrid CPU. */
void attr_aim_at_core(struct perf_event_attr *attr, const struct pmu *core);

/* For an event that is meant for some core types only. Time on the others would look like time
 * without a counter, and be scaled up; parts that measure just that time prevent it. */
void event_time_other_cores(struct event_set *set, struct event *event,
                            const struct core_pmus *cores);

void event_drop_part(struct event *event, int part);

bool pmu_is_arm(const struct pmu *pmu);

/* Whether this code means the same on every Arm core. */
bool arm_code_is_common(uint64_t code);

/* Before Linux 6.6, Arm's driver cannot aim a generic event at a core type. Turns such a part into
 * the architecture's event, or returns false if there is none or the PMU lacks it. */
bool arm_translate_generic(struct perf_event_attr *attr, const char *sysfs);
