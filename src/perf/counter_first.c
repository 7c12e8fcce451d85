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

/* What the counters have done since they opened: a bit for each event's index. */
struct evidence {
    uint64_t ran, counted;
};

static struct evidence look_at_counters(const struct counters *counters,
                                        const struct event_set *set)
{
    struct evidence seen = {0};
    if (events_on_pmus(set, true) && counters->open_count)
        canary_work();
    for (const struct counter *leader = counters->open; leader < counters_end(counters);
         leader += leader->group_size) {
        struct group_reading reading;
        if (event_is_software(&set->events[leader->event]) ||
            sys_read(leader->fd.number, &reading, sizeof reading) <= 0)
            continue;
        seen.ran |= reading.running_ns ? group_events(leader) : 0;
        for (int i = 0; i < leader->group_size; i++)
            seen.counted |= reading.values[i] ? EVENT_BIT(leader[i].event) : 0;
    }
    return seen;
}

static uint64_t those_that_opened(const struct counters *counters, uint64_t events)
{
    for (uint64_t left = events; left;) {
        int index = take_event_bit(&left);
        if (counters->faults[index])
            events &= ~EVENT_BIT(index);
    }
    return events;
}

/* ENOENT is final, unless another core type has the event. Other refusals may be meant for the
 * group, or for a modifier. */
static bool has_refusal_worth_probing(const struct counters *counters, const struct event_set *set,
                                      const uint8_t *errors)
{
    for (uint64_t events = events_on_pmus(set, false); events;) {
        int index = take_event_bit(&events);
        bool is_final =
            errors[index] == ENOSYS || (errors[index] == ENOENT && set->core_types <= 1);
        if (counters->faults[index] == FAULT_UNSUPPORTED && !is_final)
            return true;
    }
    return false;
}

static bool is_beyond_doubt(const struct counters *counters, const struct event_set *set,
                            struct evidence seen)
{
    uint64_t open = those_that_opened(counters, events_on_pmus(set, false));
    uint64_t hardware = open & events_on_pmus(set, true);
    return !(open & ~seen.ran) && (!hardware || (!HAS_RISCV_QUIRKS && hardware & seen.counted));
}

/* A 0 may be true, but on a PMU that holds some events at 0 nobody can tell. Guests have one type
 * of core. */
static void distrust_zeros(struct counters *counters, struct event_set *set, struct evidence seen)
{
    uint64_t silent = those_that_opened(counters, events_on_pmus(set, true)) & ~seen.counted;
    if (!silent || set->core_types > 1)
        return;
    bool was_paused = counters->paused;
    counters_set_paused(counters, true);
    bool is_partial = probe_pmu_is_partial();
    counters_set_paused(counters, was_paused);
    while (is_partial && silent)
        set->events[take_event_bit(&silent)].never_idle = true;
}

/* On a hybrid CPU the groups are as small as probing would make them, if only each runs. */
static bool hybrid_groups_run(struct counters *counters, const struct event_set *set,
                              struct evidence seen)
{
    bool was_paused = counters->paused;
    counters_set_paused(counters, true);
    bool all_run =
        probe_groups_run(set, those_that_opened(counters, events_on_pmus(set, false)) & ~seen.ran);
    counters_set_paused(counters, was_paused);
    return all_run;
}

static void settle(struct counters *counters, struct event_set *set, struct counters_target target,
                   uint8_t *errors)
{
    struct evidence seen = look_at_counters(counters, set);
    bool is_sound = !has_refusal_worth_probing(counters, set, errors) &&
                    (is_beyond_doubt(counters, set, seen) ||
                     (set->core_types > 1 && hybrid_groups_run(counters, set, seen)));
    if (!is_sound) {
        counters_close(counters);
        probe_set(set);
        open_afresh(counters, set, target, errors);
    }
    distrust_zeros(counters, set, seen);
}

/* A machine with neither cycles nor instructions need not be asked for the other generic events. */
static void fail_if_no_pmu(struct event_set *set, uint64_t hardware)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1};
    bool has_none = perf_open_error(&attr) == ENOENT;
    while (has_none && hardware) {
        struct event *event = &set->events[take_event_bit(&hardware)];
        if (event->parts->type == PERF_TYPE_HARDWARE && event->parts->config < PERF_COUNT_HW_MAX)
            event_fail(event, ENOENT);
    }
}

/* Returns what pmu_hold does, or -1 if the set has no use for the PMU. */
static int meet_the_pmu(struct event_set *set)
{
    uint64_t hardware = events_on_pmus(set, true);
    if (!hardware)
        return -1;
    int held = pmu_hold();
    if (held == -ENOENT)
        fail_if_no_pmu(set, hardware);
    else if (!is_denial(-held))
        events_fit_cores(set);
    guess_hybrid_groups(set);
    return held;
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
    int held = set->settled ? -1 : meet_the_pmu(set);
    counters->user_only = set->user_only;
    if (!counters_open_noting(counters, set, target, errors, !set->user_only)) {
        set->user_only = kernel_was_denied(set, errors);
        set->settled &= !HAS_RISCV_QUIRKS; /* the set now leans on the mode filter */
        drop_meaningless(set);
        open_afresh(counters, set, target, errors);
    }
    if (!set->settled)
        settle(counters, set, target, errors);
    if (held >= 0)
        sys_close(held);
    remember_faults(counters, set, errors);
    set->settled = !is_short_of_resources(counters, set);
}
