/* counter_stops.c: pausing counters, and noticing when something else has stopped them.
 *
 * The kernel does not tell that a counter is off, but its enabled time then falls behind its
 * thread's CPU time. Stolen time only puts it ahead. */
#include <sys/ioctl.h>

#include "perf/counter_open.h"

/* Below this, no system call is spent on a closer look. */
#define DOUBTFUL_LAG_NS (100 * NS_PER_US)
/* Stolen time can hide a lag, and beside this much work a look costs nothing. */
#define ALWAYS_LOOK_NS (10 * NS_PER_MS)
/* No counter is on during a switch. That takes microseconds, and more if the CPU was idle. */
#define LAG_PER_SWITCH_NS (100 * NS_PER_US)

void counters_note_start(struct counters *counters, const struct event_set *set,
                         struct counters_target target)
{
    counters->tid = target.tid;
    counters->paused = target.paused;
    /* Opening hardware events can take a thread milliseconds. */
    bool is_negligible = target.just_began && !events_on_pmus(set, false);
    if (counters->open_count && !target.paused && !target.inherit && !is_negligible)
        counters->excused_ns = sibling_cpu_ns(counters->tid);
}

/* The CPU time in which the counters were meant to be on. */
static uint64_t due_ns(const struct counters *counters, uint64_t cpu_ns)
{
    return growth(counters->excused_ns, counters->paused ? counters->paused_at_ns : cpu_ns);
}

/* The host's prctl may have stopped each member, which the leader's times would not show. They come
 * first, since one that is enabled after its leader may wait for the next context switch. */
void group_set_enabled(const struct counter *leader, bool enabled)
{
    for (int i = 1; enabled && i < leader->group_size; i++)
        if (kept_fd_intact(&leader[i].fd))
            sys_call(SYS_ioctl, leader[i].fd.number, PERF_EVENT_IOC_ENABLE, 0);
    sys_call(SYS_ioctl, leader->fd.number, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
             0);
}

/* The clock is read outside the pause, so that too much is excused and never too little. */
void counters_set_paused(struct counters *counters, bool paused)
{
    if (counters->open_count == 0 || counters->paused == paused)
        return;
    if (paused)
        counters->paused_at_ns = sibling_cpu_ns(counters->tid);
    for (struct counter *leader = counters->open; leader < counters_end(counters);
         leader += leader->group_size) {
        struct group_reading reading;
        if (leader->pinned) /* resuming would wipe out the sign that it lost its place */
            counters_read_leader(counters, leader, &reading);
        if (kept_fd_intact(&leader->fd))
            group_set_enabled(leader, !paused);
    }
    if (!paused)
        counters->excused_ns += growth(counters->paused_at_ns, sibling_cpu_ns(counters->tid));
    counters->paused = paused;
}

static bool is_in_doubt(const struct counter *leader, uint64_t due, bool knows_switches)
{
    uint64_t ran_ns = growth(leader->mark.due_ns, due);
    uint64_t counted_ns = growth(leader->mark.enabled_ns, leader->enabled_ns);
    if (ran_ns > counted_ns + DOUBTFUL_LAG_NS || (leader->has_mark && ran_ns && !counted_ns))
        return true;
    return knows_switches && (due > ALWAYS_LOOK_NS || due > leader->enabled_ns + HARMLESS_LAG_NS);
}

static void move_mark(struct counter *leader, uint64_t due)
{
    if (!leader->has_mark || leader->enabled_ns != leader->mark.enabled_ns)
        leader->mark = (struct counter_mark){leader->enabled_ns, due};
    leader->has_mark = true;
}

/* The counter is read after the clocks, so a delay in between is never taken for a lag. */
static bool is_stopped(struct counters *counters, struct counter *leader, const struct usage *usage)
{
    uint64_t due = due_ns(counters, MAX_OF(usage->cpu_ns, sibling_cpu_ns(counters->tid)));
    struct group_reading reading;
    if (counters_read_leader(counters, leader, &reading) <= 0)
        return false;
    if (reading.enabled_ns == leader->mark.enabled_ns && due > leader->mark.due_ns)
        return true;
    uint64_t switches = usage->voluntary_switches + usage->involuntary_switches;
    return usage->known & USAGE_SWITCHES &&
           growth(reading.enabled_ns, due_ns(counters, usage->cpu_ns)) >
               HARMLESS_LAG_NS + switches * LAG_PER_SWITCH_NS;
}

uint64_t counters_find_stopped(struct counters *counters, const struct usage *usage)
{
    uint64_t stopped = 0, due = due_ns(counters, usage->cpu_ns);
    for (struct counter *leader = counters->open; leader < counters_end(counters);
         leader += leader->group_size) {
        if (!(usage->known & USAGE_CPU) || counters->faults[leader->event])
            continue;
        bool in_doubt = is_in_doubt(leader, due, usage->known & USAGE_SWITCHES);
        move_mark(leader, due);
        if (in_doubt && is_stopped(counters, leader, usage))
            stopped |= group_events(leader);
    }
    return stopped;
}

bool counters_notice_stops(struct counters *counters, const struct event_set *set,
                           const struct usage *usage)
{
    uint64_t stopped = counters_find_stopped(counters, usage);
    counters_fail(counters, set, stopped, FAULT_STOPPED);
    return stopped != 0;
}

void counters_examine_own(struct counters *counters, const struct event_set *set)
{
    for (struct counter *leader = counters->open; leader < counters_end(counters);
         leader += leader->group_size) {
        struct group_reading reading;
        struct usage usage;
        counters_read_leader(counters, leader, &reading);
        usage_of_self(&usage, USAGE_CPU | USAGE_SWITCHES);
        move_mark(leader, due_ns(counters, usage.cpu_ns));
        if (is_stopped(counters, leader, &usage))
            counters_fail(counters, set, group_events(leader), FAULT_STOPPED);
    }
}

/* The other groups tell how long a pinned one should have been on. It is read again after them. */
void counters_read_outside(struct counters *counters, const struct event_set *set,
                           struct count *counts, bool has_surely_run)
{
    counters_read(counters, set, counts);
    uint64_t longest_ns = counts_enabled_ns(set, counts);
    bool evicted = false;
    for (struct counter *leader = counters->open; leader < counters_end(counters);
         leader += leader->group_size) {
        struct group_reading reading;
        if (!leader->pinned || counters->faults[leader->event])
            continue;
        counters_read_leader(counters, leader, &reading);
        bool never_ran = !leader->enabled_ns && (longest_ns || has_surely_run);
        if (never_ran ||
            growth(leader->enabled_ns, longest_ns) > HARMLESS_LAG_NS + longest_ns / 100)
            counters_fail(counters, set, group_events(leader),
                          leader->enabled_ns ? FAULT_STOPPED : FAULT_NO_COUNTER);
        evicted |= counters->faults[leader->event] != FAULT_NONE;
    }
    if (evicted)
        counters_read(counters, set, counts);
}
