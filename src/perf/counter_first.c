/* counter_first.c: the first opening in a process, which finds out what can be counted. It opens
 * the set as parsed, and probes further only if that leaves doubt. */
#include "perf/access.h"
#include "perf/counter_open.h"
#include "perf/counter_probe.h"

/* Leaves out what would open and then read 0 for ever, or count something other than a thread. */
static void drop_meaningless(struct event_set *set)
{
    for (struct event *event = set->events; event < set->events + set->count; event++) {
        if (event->fault)
            continue;
        if (event->cause == CAUSE_WHOLE_MACHINE || event->cause == CAUSE_COUNTS_NOTHING)
            event->fault = FAULT_UNSUPPORTED;
        else if (event->kernel_only &&
                 (event->has_mode ? event->parts->exclude_kernel : set->user_only)) {
            event->from_twin = event->twin != TWIN_NONE;
            event->fault = event->from_twin ? FAULT_NONE : FAULT_KERNEL_ONLY;
        }
    }
}

static bool may_count_kernel(void)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    return !is_denial(perf_open_error(&attr));
}

/* Other events than the generic ones can be denied for reasons of their own. */
static bool kernel_was_denied(const struct event_set *set, const uint8_t *errors)
{
    for (int i = 0; i < set->count; i++)
        if (is_denial(errors[i]) && set->events[i].source == SOURCE_GENERIC)
            return true;
    return !may_count_kernel();
}

static void open_afresh(struct counters *counters, struct event_set *set,
                        struct counters_target target, uint8_t *errors)
{
    counters_close(counters);
    counters->user_only = set->user_only;
    for (int i = 0; i < set->count; i++)
        errors[i] = set->events[i].fault && !set->settled ? set->events[i].error : 0;
    counters_open_noting(counters, set, target, errors, false);
}

/* Whether the PMU's events, now open, are all in one group that has been seen to run and count. */
static bool is_beyond_doubt(const struct counters *counters, const struct event_set *set)
{
    const struct counter *leader = NULL;
    for (const struct counter *at = counters->open; at < counters_end(counters);
         at += at->group_size)
        if (!event_is_software(&set->events[at->event])) {
            if (leader)
                return false;
            leader = at;
        }
    if (!leader || !set->events[leader->event].hardware)
        return true;
    struct group_reading reading;
    if (HAS_RISCV_QUIRKS || sys_read(leader->fd.number, &reading, sizeof reading) <= 0)
        return false;
    for (int i = 0; i < leader->group_size; i++)
        if (reading.values[i])
            return true;
    return false;
}

/* ENOENT is final. Other refusals may be meant for the group, or for a modifier. */
static bool needs_probing(const struct counters *counters, struct event_set *set,
                          const uint8_t *errors)
{
    bool has_pmu = false, refused = false;
    for (uint64_t events = events_on_pmus(set, false); events;) {
        int index = take_event_bit(&events);
        bool unsupported = counters->faults[index] == FAULT_UNSUPPORTED;
        refused |= unsupported && errors[index] != ENOENT && errors[index] != ENOSYS;
        has_pmu |= set->events[index].hardware && (!counters->faults[index] || refused);
    }
    if (has_pmu)
        events_fit_cores(set);
    return refused || set->core_types > 1 || !is_beyond_doubt(counters, set);
}

static bool is_blocked_by_seccomp(void)
{
    if (!perf_open_is_filtered())
        return false;
    struct access access;
    access_read(&access);
    return access.has_seccomp_filter;
}

/* It was left out because the kernel was denied, and so was never tried itself. */
static bool lacks_kernel(const struct event_set *set, int index)
{
    const struct event *event = &set->events[index];
    return !set->settled && event->fault == FAULT_KERNEL_ONLY && !event->has_mode;
}

static void remember_faults(struct counters *counters, struct event_set *set, const uint8_t *errors)
{
    bool may_be_blocked = false;
    for (int i = 0; i < set->count; i++)
        may_be_blocked |= is_denial(errors[i]) || errors[i] == ENOSYS || lacks_kernel(set, i);
    bool blocked = may_be_blocked && is_blocked_by_seccomp();
    for (int i = 0; i < set->count; i++) {
        struct event *event = &set->events[i];
        if (!errors[i] && !lacks_kernel(set, i))
            continue;
        event->error = errors[i];
        if (blocked) {
            counters->faults[i] = FAULT_DENIED;
            event->cause = CAUSE_SECCOMP;
        }
        if (fault_lasts(counters->faults[i]))
            event->fault = counters->faults[i];
    }
}

static bool is_short_of_resources(const struct counters *counters, const struct event_set *set)
{
    for (int i = 0; i < set->count; i++)
        if (counters->faults[i] == FAULT_NO_DESCRIPTORS)
            return true;
    return false;
}

void counters_open_first(struct counters *counters, struct event_set *set,
                         struct counters_target target)
{
    uint8_t errors[EVENTS_MAX] = {0};
    drop_meaningless(set);
    counters->user_only = set->user_only;
    if (!counters_open_noting(counters, set, target, errors, !set->user_only)) {
        set->user_only = kernel_was_denied(set, errors);
        set->settled &= !HAS_RISCV_QUIRKS; /* the set now leans on the mode filter */
        drop_meaningless(set);
        open_afresh(counters, set, target, errors);
    }
    if (!set->settled && needs_probing(counters, set, errors)) {
        counters_close(counters);
        probe_set(set);
        open_afresh(counters, set, target, errors);
    }
    remember_faults(counters, set, errors);
    set->settled = !is_short_of_resources(counters, set);
}
