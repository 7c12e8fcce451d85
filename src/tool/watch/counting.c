#include "tool/watch/counting.h"

#include "format/tick.h"
#include "sys/syscall.h"
#include "tool/base/clock.h"

enum {
    SPARE_DESCRIPTORS = 6,
    MOST_TRIES = 3, /* at a tick, where the shim keeps pausing and resuming */
};

struct counters *counters_open_outside(const struct event_set *events,
                                       struct counters_target target)
{
    struct counters *counters = must_alloc(counters_size(events), 1);
    int spares[SPARE_DESCRIPTORS];
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        spares[i] = sys_open("/", O_PATH, 0);
    counters_open(counters, events, target);
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        if (spares[i] >= 0)
            sys_close(spares[i]);
    return counters;
}

static void open_account(struct watched *thread, const struct event_set *events,
                         struct counters *counters)
{
    thread->account = (struct account){events, must_alloc(tally_size(events), 1), counters};
    thread->counts = must_alloc((size_t)events->count, sizeof *thread->counts);
    thread->head_values = must_alloc((size_t)events->count, sizeof *thread->head_values);
    thread->identity.user_only = counters->user_only;
    counters->tid = thread->tid;
}

/* A thread's "head" is what it did before its counters opened. The kernel's own accounting has that
 * for the clocks, and for events with a twin there. */
static bool kernel_has_head(const struct event *event)
{
    return (event->twin != TWIN_NONE && !event->has_mode) ||
           (event->part_count && attr_is_clock(event->parts));
}

static void take_head(struct watched *thread, const struct usage *so_far)
{
    const struct event_set *events = thread->account.events;
    watched_read_start(thread);
    thread->head_ns = growth(counts_enabled_ns(events, thread->counts), so_far->cpu_ns);
    for (int i = 0; i < events->count; i++) {
        enum event_twin twin = events->events[i].twin;
        if (kernel_has_head(&events->events[i]))
            thread->head_values[i] =
                twin ? growth(thread->counts[i].value, twin_value(twin, so_far)) : thread->head_ns;
    }
}

/* Where perf_event is denied, the kernel's accounting stands in as it does for a lost counter. */
static void call_on_twins(struct counters *counters, const struct event_set *events)
{
    for (int i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];
        if (event->fault == FAULT_DENIED && event->twin != TWIN_NONE && !event->has_mode)
            counters->faults[i] = FAULT_DESCRIPTOR_LOST;
    }
}

void counting_start(struct watched *thread, const struct watch *watch, struct counting_start start)
{
    const struct usage *before = start.before ? start.before : &thread->usage;
    struct usage so_far = usage_since(before, &thread->usage);
    open_account(thread, watch->events, start.counters);
    thread->notes = NOTE_OUTSIDE | (start.is_late ? NOTE_LATE_START : 0);
    if (!watch->settings->paused)
        call_on_twins(start.counters, watch->events);
    if (start.is_late)
        take_head(thread, &so_far);
    else
        thread->cpu_ns = before->cpu_ns;

    uint64_t start_ns = thread->looked_at_ns - so_far.cpu_ns - so_far.runqueue_ns;
    if (start.before) {
        uint64_t began_ns = MAX_OF(thread->began_ns, start.not_before_ns);
        start_ns = MIN_OF(start_ns, began_ns);
        start_ns = MAX_OF(start_ns, watch->files->not_before_ns);
    }
    tally_start(thread->account.tally, watch->events, start_ns, before, watch->settings->paused);
}

void counting_join(struct watched *thread, const struct watch *watch, struct counters *counters,
                   struct share *share)
{
    open_account(thread, watch->events, counters);
    thread->share = share;
    thread->cpu_ns = 0;
}

/* The kernel's accounting has faults, switches and time from a thread's start. A hardware event is
 * scaled up to that, so that it agrees with the CPU time. Any other stays exact, and without it. */
static struct count count_with_head(const struct watched *thread, int index)
{
    const struct event *event = &thread->account.events->events[index];
    struct count count = thread->counts[index];
    if (kernel_has_head(event) || (!event->hardware && count.enabled_ns))
        count.running_ns += thread->head_ns;
    count.enabled_ns += thread->head_ns;
    count.value += thread->head_values[index];
    return count;
}

/* counts has room for all events. */
static struct observation observe(const struct watched *thread, struct usage usage,
                                  struct count *counts)
{
    const struct account *account = &thread->account;
    for (int i = 0; i < account->events->count; i++)
        counts[i] = count_with_head(thread, i);
    return (struct observation){clock_now_ns() + (uint64_t)thread->clock_skew_ns, usage, counts,
                                account->counters->faults};
}

static void add_own_notes(const struct watched *thread, struct timespan *span)
{
    if (thread->head_ns && !counts_enabled_ns(thread->account.events, thread->counts))
        span->notes &= ~(uint32_t)NOTE_NEVER_RAN; /* late-start says why */
    span->notes |= thread->notes;
}

static void add_interval(const struct watched *thread, const struct watch *watch,
                         struct timespan *span)
{
    add_own_notes(thread, span);
    if (thread->tid == thread->pid && watch->settings->interval_ns)
        span->memory_bytes = memory_from_proc(thread->pid, thread->tid, NULL).now;
    writer_add_interval(watch->writer, thread->process, &thread->identity, span);
}

/* False if the shim held the share meanwhile, so that the tick has to be taken again. */
static bool try_tick(struct watched *thread, const struct watch *watch, uint64_t now_ns)
{
    struct account account = thread->account;
    uint64_t version = thread->share ? share_copy(thread->share, account) : 0;
    if (thread->share && !version)
        return false;
    uint64_t boundary_ns =
        tick_start_ns(now_ns + (uint64_t)thread->clock_skew_ns, watch->settings->interval_ns);
    struct usage usage;
    if (account.tally->span_start_ns >= boundary_ns || !watched_glance(thread, &usage))
        return true;
    struct count counts[EVENTS_MAX];
    struct cell cells[EVENTS_MAX];
    struct timespan span = {.cells = cells};
    struct observation now = observe(thread, usage, counts);
    tally_take_span(account.tally, account.events, &now, false, &span);
    if (thread->share && !share_commit(thread->share, version, account))
        return false;
    add_interval(thread, watch, &span);
    return true;
}

void counting_tick(struct watched *thread, const struct watch *watch, uint64_t now_ns)
{
    uint8_t faults[EVENTS_MAX];
    memcpy(faults, thread->account.counters->faults, sizeof faults);
    /* A pause that the copy did not know of looks like a stop. */
    for (int tries = 0; tries < MOST_TRIES && !try_tick(thread, watch, now_ns); tries++)
        memcpy(thread->account.counters->faults, faults, sizeof faults);
}

/* Whether it may have done much since /proc was last read. Running counters tell how long it has
 * run since; without them, all the time since then is in doubt. */
static bool is_last_look_stale(const struct watched *thread)
{
    uint64_t unseen_ns;
    if (thread->account.counters->open_count && !thread->account.tally->paused)
        unseen_ns = growth(thread->usage.cpu_ns, thread->cpu_ns);
    else if (watched_has_unread(thread))
        unseen_ns = growth(thread->read_at_ns, clock_now_ns());
    else
        unseen_ns = growth(thread->looked_at_ns, clock_now_ns());
    uint64_t seen_ns = growth(thread->account.tally->at_row_start.cpu_ns, thread->usage.cpu_ns);
    return !thread->was_seen_ended && unseen_ns > MAX_OF(seen_ns / 100, NS_PER_MS);
}

void counting_finish(struct watched *thread, struct watch *watch, enum row_end end)
{
    struct account account = thread->account;
    if (thread->share && !share_copy(thread->share, account))
        return;
    bool is_cut = end == END_EXEC && thread->tid == thread->pid;
    bool goes_on = is_cut || end == END_DETACH;
    if (!is_cut)
        watched_read_end(thread);
    bool is_stale = thread->share || (!goes_on && is_last_look_stale(thread));

    struct count counts[EVENTS_MAX];
    struct cell cells[EVENTS_MAX];
    struct timespan span = {.cells = cells};
    struct observation now = observe(thread, watched_last_usage(thread, thread->cpu_ns), counts);
    tally_fit_end(account.tally, &now);
    tally_take_span(account.tally, account.events, &now, true, &span);
    add_interval(thread, watch, &span);
    tally_take_row(account.tally, account.events, &now, &span);
    add_own_notes(thread, &span);
    span.notes |= is_stale ? NOTE_LAST_SEEN : 0;
    span.memory_bytes = thread->peak_bytes;
    writer_add(watch->writer, &(struct row){.scope = SCOPE_THREAD,
                                            .process = thread->process,
                                            .thread = &thread->identity,
                                            .span = &span,
                                            .end = end});
    reported_add(&watch->reported, account.events, &span);
}
