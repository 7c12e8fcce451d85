/* forbidden.h: for a process that a seccomp filter would kill for calling perf_event_open. */
#pragma once

#include "events/event.h"

#define PERF_FORBIDDEN_CAUSE                                                    \
    "a seccomp filter kills whoever calls perf_event_open. Under systemd, add " \
    "SystemCallFilter=perf_event_open"

/* After this, counters_open makes no call. */
static inline void events_deny_all(struct event_set *set)
{
    for (int i = 0; i < set->count; i++)
        if (!set->events[i].from_twin && set->events[i].fault == FAULT_NONE)
            set->events[i].fault = FAULT_DENIED;
}
