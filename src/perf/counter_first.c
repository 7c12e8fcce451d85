/* counter_first.c: the first opening in a process, which finds out what can be counted. */
#include "perf/counter_open.h"

/* An event that only happens in the kernel would read 0 for ever without it. */
static void drop_kernel_events(struct event_set *set)
{
    for (struct event *event = set->events; event < set->events + set->count; event++) {
        if (!event->kernel_only || event->fault ||
            !(event->has_mode ? event->parts->exclude_kernel : set->user_only))
            continue;
        if (event->twin)
            event->from_twin = true;
        else
            event->fault = FAULT_KERNEL_ONLY;
    }
}

void counters_open_first(struct counters *counters, struct event_set *set,
                         struct counters_target target)
{
    uint8_t errors[EVENTS_MAX] = {0};
    drop_kernel_events(set);
    if (!counters_open_noting(counters, set, target, errors, !set->user_only)) {
        counters_close(counters);
        set->user_only = true;
        drop_kernel_events(set);
        counters_open_noting(counters, set, target, errors, false);
    }
    for (int i = 0; i < set->count; i++)
        if (counters->faults[i] == FAULT_DENIED || counters->faults[i] == FAULT_UNSUPPORTED)
            set->events[i].fault = counters->faults[i];
    set->settled = true;
}

void counters_explain(const struct event *event, enum event_fault fault, const char *sysfs,
                      struct text *out)
{
    (void)event;
    (void)sysfs;
    text_put(out, fault == FAULT_DENIED ? "access is denied" : "this machine cannot count it");
}
