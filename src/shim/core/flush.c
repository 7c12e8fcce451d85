#include "shim/core/flush.h"

#include <string.h>
#include <sys/prctl.h>

#include "shim/core/collector.h"
#include "shim/core/entry.h"
#include "shim/core/output.h"
#include "shim/core/title.h"
#include "sys/syscall.h"

/* Less than this is the process's own start and end, not a thread that was missed. */
#define LEAST_UNATTRIBUTED_NS NS_PER_MS

/* Under the lock, and not on the stack, which may be a signal stack or a minimal one. */
static struct count *counts;
static struct cell *cells;

bool flush_prepare(void)
{
    counts = arena_alloc(&shim.arena, (size_t)shim.events.count * sizeof *counts);
    cells = arena_alloc(&shim.arena, (size_t)shim.events.count * sizeof *cells);
    return counts && cells;
}

void thread_read_usage(const struct thread *thread, struct usage *usage, unsigned wanted)
{
    if (thread == current_thread)
        usage_of_self(usage, wanted);
    else
        usage_through_files(usage, thread->identity.tid, &thread->usage_files, wanted);
}

static void add_own_notes(const struct thread *thread, struct timespan *span)
{
    /* In a child that was noticed late, the counters were never open. */
    if (thread->notes & NOTE_LATE_START && thread->counters->open_count == 0)
        span->notes &= ~(uint32_t)NOTE_FD_CLOSED;
    span->notes |= thread->notes;
}

static void refresh_name_and_seat(struct thread *thread)
{
    struct thread_identity *identity = &thread->identity;
    struct thread_stat stat;
    if (thread == current_thread) {
        sys_call(SYS_prctl, PR_GET_NAME, identity->name);
        if (!shim.seats_forbidden)
            seat_read_own(&identity->seat);
    } else if (thread_stat_from_proc(&stat, 0, identity->tid)) {
        memcpy(identity->name, stat.name, sizeof stat.name);
        if (!shim.seats_forbidden)
            seat_read(&identity->seat, identity->tid, stat.last_cpu);
    }
}

static void read_usage_for_span(const struct thread *thread, struct usage *usage, bool ends_row)
{
    unsigned wanted = tally_usage_needed(&shim.events, thread->counters->faults);
    thread_read_usage(thread, usage, wanted | (ends_row ? USAGE_SPLIT | USAGE_SWITCHES : 0));
}

static struct observation take_span(struct thread *thread, bool ends_row)
{
    struct observation now = {.counts = counts, .faults = thread->counters->faults};
    counters_read(thread->counters, &shim.events, counts);
    read_usage_for_span(thread, &now.usage, ends_row);
    if (counters_notice_stops(thread->counters, &shim.events, &now.usage))
        read_usage_for_span(thread, &now.usage, ends_row); /* twins now stand in for them */
    now.unix_ns = shim_now_ns();
    if (ends_row) {
        tally_fit_end(thread->tally, &now);
        refresh_name_and_seat(thread);
    }

    struct timespan span = {.cells = cells};
    tally_take_span(thread->tally, &shim.events, &now, ends_row, &span);
    add_own_notes(thread, &span);
    if (shim.settings.interval_ns && thread->identity.tid == shim.process.pid)
        span.memory_bytes = memory_from_proc(0, shim.process.pid, &thread->usage_files).now;
    COLLECTORS_CALL(span, thread, &span);
    return now;
}

void thread_take_span(struct thread *thread)
{
    take_span(thread, false);
}

/* /proc adds a twentieth to a tiny program's life, so it is asked only if need be. */
static uint64_t read_peak(void)
{
    uint64_t peak = memory_peak_with_forebears();
    if (peak > shim.peak_at_start)
        return peak;
    pid_t tid = sys_gettid();
    return memory_from_proc(0, tid == shim.process.pid ? 0 : tid, NULL).peak;
}

/* Returns when it was taken. */
static uint64_t take_row(struct thread *thread, enum row_end end, bool with_peak)
{
    COLLECTORS_CALL(before_tally, thread);
    struct observation now = take_span(thread, true);
    struct timespan span = {.cells = cells};
    tally_take_row(thread->tally, &shim.events, &now, &span);
    add_own_notes(thread, &span);
    usage_add(&shim.reported, &span.usage);
    title_refresh();
    if (thread->known_entry)
        entry_put_routine(thread->identity.routine, thread->known_entry);
    if (with_peak)
        span.memory_bytes = read_peak();
    output_add(&(struct row){
        .scope = SCOPE_THREAD, .thread = &thread->identity, .span = &span, .end = end});
    COLLECTORS_CALL(thread_row, thread, end);
    return now.unix_ns;
}

void flush_ended_thread(struct thread *thread)
{
    bool is_last = HASH_COUNT(live_threads) == 1;
    output_write_if_stale(take_row(thread, thread->end, is_last));
}

static void add_unattributed_row(enum row_end end)
{
    struct usage process;
    usage_of_process(&process);
    struct timespan span = {.start_ns = shim.started_ns,
                            .usage = usage_since(&shim.reported, &process),
                            .notes = NOTE_NO_THREAD};
    if (span.usage.cpu_ns <= LEAST_UNATTRIBUTED_NS)
        return;
    span.wall_ns = growth(shim.started_ns, shim_now_ns());
    usage_add(&shim.reported, &span.usage);
    output_add(&(struct row){
        .scope = SCOPE_UNATTRIBUTED, .thread = &unattributed_identity, .span = &span, .end = end});
}

void flush(enum row_end end)
{
    /* The caller's own row comes last, and so holds the time spent on the others. But the bytes
     * that are read and written for them would pass for the program's. */
    struct thread *own = current_thread && current_thread->in_table ? current_thread : NULL;
    bool own_is_first = events_usage_parts(&shim.events) & USAGE_IO;
    if (own && own_is_first)
        take_row(own, end, own == live_threads);
    FOR_EACH_THREAD(thread)
        if (thread != own)
            take_row(thread, end, thread == live_threads);
    if (own && !own_is_first)
        take_row(own, end, own == live_threads);
    add_unattributed_row(end);
    COLLECTORS_CALL(flush, end);
    output_write();
}
