#include "tool/watch/outside.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "record/tally.h"
#include "tool/base/message.h"

void outside_start(struct outside *outside, const struct event_set *events, enum obstacle obstacle)
{
    *outside = (struct outside){.obstacle = obstacle};
    if (obstacle == OBSTACLE_NONE)
        return;
    outside->counters = must_alloc(counters_size(events), 1);
    counters_open(outside->counters, events,
                  (struct counters_target){.inherit = true, .start_at_exec = true});
}

/* A process deeper in the tree loses its counters if it gains privilege. Every process also ends
 * without them, but that is system time. The user time is only sampled, hence the margin. */
static void notice_stops(struct counters *counters, const struct event_set *set, struct usage usage)
{
    usage.cpu_ns = growth(20 * NS_PER_MS, usage.user_ns / 4 * 3);
    counters_notice_stops(counters, set, &usage);
}

/* Turns the span's usage and the inherited counters into the row of one long thread. */
static void read_counters(const struct outside *outside, const struct event_set *set,
                          struct timespan *span)
{
    struct counters *counters = outside->counters;
    struct count counts[EVENTS_MAX];
    counters_read_outside(counters, set, counts, outside->obstacle != OBSTACLE_PRIVILEGED);
    /* The kernel takes the counters off a process that gains privilege, and they read 0. */
    for (int i = 0; outside->obstacle == OBSTACLE_PRIVILEGED && i < set->count; i++)
        if (!counters->faults[i] && !set->events[i].from_twin)
            counters->faults[i] = FAULT_DENIED;
    notice_stops(counters, set, span->usage);
    struct observation now = {span->start_ns + span->wall_ns, span->usage, counts,
                              counters->faults};
    struct tally *tally = must_alloc(tally_size(set), 1);
    tally_start(tally, set, span->start_ns, &(struct usage){0}, false);
    tally_take_span(tally, set, &now, true, span);
    tally_take_row(tally, set, &now, span);
    span->notes |= NOTE_OUTSIDE;
    free(tally);
}

void outside_finish(struct outside *outside, struct writer *writer, struct tree_end end)
{
    const struct event_set *events = writer->layout.events;
    const struct child *child = end.child;
    struct reported reported = reported_in_files(end.files, events);
    bool was_paused = reported.notes & NOTE_PAUSED;
    enum row_end how = WIFSIGNALED(child->wait_status) ? END_SIGNAL : END_EXIT;
    uint64_t start_ns = end.files->not_before_ns;
    struct cell cells[EVENTS_MAX];
    const struct timespan whole = {.start_ns = start_ns,
                                   .wall_ns = growth(start_ns, child->started_ns + child->wall_ns),
                                   .usage = child->usage,
                                   .notes = NOTE_NO_THREAD |
                                            (child->left_running ? NOTE_LEFT_RUNNING : 0),
                                   .cells = cells};
    struct timespan span = whole;
    if (outside->counters) {
        read_counters(outside, events, &span);
        remainder_write(writer, &unattributed_identity, &span, how, &reported);
        counters_close(outside->counters);
        free(outside->counters);
    }
    span = whole;
    memset(cells, 0, sizeof cells);
    if (end.is_narrowed)
        span.usage = (struct usage){0};
    else if (!was_paused)
        cells_from_usage(&span, events);
    if (!end.is_narrowed || child->left_running)
        remainder_write(writer, &remainder_identity, &span, how, &reported);
    writer_flush(writer);
}
