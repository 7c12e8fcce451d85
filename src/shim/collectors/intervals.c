/* intervals.c: a row for each thread at every tick, and for the last piece before its own row. */
#include "format/tick.h"
#include "shim/core/collector.h"
#include "shim/core/flush.h"
#include "shim/core/output.h"

static uint64_t due_ns;

static bool start(void)
{
    if (!shim.settings.interval_ns || shim.duties & DUTY_INTERVALS)
        return false;
    output_open(SCOPE_INTERVAL);
    return true;
}

static void thread_start(struct thread *thread)
{
    unsigned needed = tally_usage_needed(&shim.events, thread->counters->faults);
    if (thread->identity.tid == shim.process.pid)
        needed |= USAGE_SWITCHES; /* that file also has the resident memory */
    usage_files_open(&thread->usage_files, 0, thread->identity.tid, needed);
}

static void thread_end(struct thread *thread)
{
    usage_files_close(&thread->usage_files);
}

static void span(struct thread *thread, const struct timespan *delta)
{
    output_add_interval(&thread->identity, delta);
}

static uint64_t tick(uint64_t now_ns)
{
    if (now_ns < due_ns)
        return due_ns;
    /* A thread that began while the ticker was waking up has no part in the tick that is over. */
    uint64_t boundary_ns = tick_start_ns(now_ns, shim.settings.interval_ns);
    FOR_EACH_THREAD(thread)
        if (thread->tally->span_start_ns < boundary_ns)
            thread_take_span(thread);
    due_ns = boundary_ns + shim.settings.interval_ns;
    return due_ns;
}

COLLECTOR(intervals) = {.start = start,
                        .thread_start = thread_start,
                        .thread_end = thread_end,
                        .span = span,
                        .tick = tick};
