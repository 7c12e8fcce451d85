#include "tool/watch/watched.h"

#include <stdlib.h>

#include "sys/syscall.h"
#include "tool/base/clock.h"

/* /proc lags behind a running thread by up to a scheduler tick. */
#define MOST_LAG_NS (20 * NS_PER_MS)

enum { SPARE_DESCRIPTORS = 6 };

enum task_stage { TASK_LIVES, TASK_IS_ENDING, TASK_IS_OVER };

static enum task_stage task_stage(pid_t pid, pid_t tid)
{
    struct thread_stat stat;
    if (!thread_stat_from_proc(&stat, pid, tid) || stat.state == 'Z' || stat.state == 'X')
        return TASK_IS_OVER;
    return stat.is_exiting ? TASK_IS_ENDING : TASK_LIVES;
}

bool task_is_over(pid_t pid, pid_t tid)
{
    return task_stage(pid, tid) == TASK_IS_OVER;
}

void counters_open_outside(struct counters *counters, const struct event_set *events,
                           struct counters_target target)
{
    /* Counters must not take the last descriptors, which /proc and the report need. */
    int spares[SPARE_DESCRIPTORS];
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        spares[i] = sys_open("/", O_PATH, 0);
    counters_open(counters, events, target);
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        if (spares[i] >= 0)
            sys_close(spares[i]);
}

static uint64_t read_enabled_ns(struct watched *thread)
{
    struct count counts[EVENTS_MAX];
    counters_read(thread->counters, thread->events, counts);
    return counts_enabled_ns(thread->events, counts);
}

static bool kernel_keeps_statistics(void)
{
    struct usage own;
    usage_from_proc(&own, 0, sys_gettid(), USAGE_CPU);
    return own.known & USAGE_CPU;
}

static bool read_usage(pid_t pid, pid_t tid, struct usage *usage)
{
    usage_from_proc(usage, pid, tid, ~0U);
    if (!(usage->known & USAGE_SWITCHES))
        return false;
    /* The statistics of a thread that has yet to run look like none at all. */
    bool never_switched = usage->voluntary_switches + usage->involuntary_switches == 0;
    if (!(usage->known & USAGE_CPU) && never_switched && kernel_keeps_statistics())
        usage->known |= USAGE_CPU | USAGE_SPLIT | USAGE_RUNQUEUE;
    return true;
}

struct watched *watched_open(const struct event_set *events, pid_t pid, pid_t tid, uint64_t serial)
{
    struct watched *thread = must_alloc(1, sizeof *thread);
    thread->identity = (struct thread_identity){.serial = serial, .tid = tid};
    thread->pid = pid;
    thread->events = events;
    snprintf(thread->identity.entry, ENTRY_SIZE, tid == pid ? "main" : "(unknown)");
    thread->counters = must_alloc(counters_size(thread->events), 1);
    thread->tally = must_alloc(tally_size(thread->events), 1);
    thread->notes = NOTE_OUTSIDE;
    counters_open_outside(thread->counters, events, (struct counters_target){.tid = tid});
    thread->identity.user_only = thread->counters->user_only;
    thread->looked_at_ns = clock_now_ns();
    if (!read_usage(pid, tid, &thread->usage) ||
        !thread_name_from_proc(thread->identity.name, pid, tid) || task_is_over(pid, tid)) {
        watched_close(thread);
        return NULL;
    }
    tally_start(thread->tally, thread->events, thread->looked_at_ns, &thread->usage, false);
    return thread;
}

void watched_close(struct watched *thread)
{
    counters_close(thread->counters);
    free(thread->counters);
    free(thread->tally);
    free(thread);
}

/* A tid passes to another thread when it is reused, and when any but the main one calls exec. */
static bool is_same_thread(const struct watched *thread, const struct usage *now, uint64_t now_ns)
{
    return now->cpu_ns >= thread->usage.cpu_ns &&
           now->cpu_ns - thread->usage.cpu_ns <= 2 * (now_ns - thread->looked_at_ns) + MOST_LAG_NS;
}

/* The kernel takes the counters off a thread that gains privilege, and off one that is ending. */
static void notice_stops(struct watched *thread)
{
    struct counters *counters = thread->counters;
    /* /proc lags, so only a figure that has moved since they opened is sure to lie after that. */
    if (!counters->excused_ns)
        counters->excused_ns = thread->usage.cpu_ns;
    uint64_t stopped = counters_find_stopped(counters, &thread->usage);
    if (stopped && task_stage(thread->pid, thread->identity.tid) == TASK_LIVES)
        counters_fail(counters, thread->events, stopped, FAULT_STOPPED);
}

bool watched_look(struct watched *thread)
{
    pid_t pid = thread->pid, tid = thread->identity.tid;
    struct usage now;
    usage_from_proc(&now, pid, tid, USAGE_CPU);
    if (!(now.known & USAGE_CPU) || now.cpu_ns != thread->usage.cpu_ns) {
        if (!read_usage(pid, tid, &now) || (thread->usage.known & ~now.known) ||
            !is_same_thread(thread, &now, clock_now_ns()))
            return false;
        thread->usage = now;
        notice_stops(thread);
        thread->enabled_at_look_ns = read_enabled_ns(thread);
        thread_name_from_proc(thread->identity.name, pid, tid);
    }
    thread->looked_at_ns = clock_now_ns();
    /* Only the main thread stays listed after its end. */
    return tid != pid || !task_is_over(pid, tid);
}

void watched_settle_end(struct watched *thread)
{
    struct usage *usage = &thread->usage;
    uint64_t unseen_ns = growth(thread->enabled_at_look_ns, read_enabled_ns(thread));
    uint64_t seen_ns = growth(thread->tally->at_row_start.cpu_ns, usage->cpu_ns);
    usage->user_ns +=
        usage->cpu_ns ? scale_by(unseen_ns, usage->user_ns, usage->cpu_ns) : unseen_ns;
    usage->cpu_ns += unseen_ns;
    /* No counter tells of the other figures, so they stand only if next to nothing was missed. */
    if (thread->counters->open_count == 0)
        unseen_ns = growth(thread->looked_at_ns, clock_now_ns());
    if (unseen_ns > MAX_OF(seen_ns / 100, NS_PER_MS))
        usage->known &= USAGE_CPU | USAGE_SPLIT;
}

void watched_take_span(struct watched *thread, struct timespan *span, struct timespan *row)
{
    struct count counts[EVENTS_MAX];
    counters_read_outside(thread->counters, thread->events, counts, false);
    struct observation now = {.unix_ns = clock_now_ns(),
                              .usage = thread->usage,
                              .counts = counts,
                              .faults = thread->counters->faults};
    if (row)
        tally_fit_end(thread->tally, &now);
    tally_take_span(thread->tally, thread->events, &now, row != NULL, span);
    span->notes |= thread->notes;
    if (row) {
        tally_take_row(thread->tally, thread->events, &now, row);
        row->notes |= thread->notes;
    }
}
