#include "tool/watch/families.h"

#include <stdlib.h>

#include "tool/watch/proc.h"

/* Nearly every PMU has four counters or more. */
enum { MOST_HARDWARE_EVENTS_TWICE = 2 };

void families_add_thread(struct families *families, const struct event_set *events, pid_t tid)
{
    struct counters *family =
        counters_open_outside(events, (struct counters_target){.tid = tid, .inherit = true});
    families->events = events;
    if (task_is_over(tid, tid)) /* its faults would empty the sums */
        counters_free(family);
    else
        APPEND_TO(families->list, families->count) = family;
}

void families_add_program(struct families *families, const struct event_set *events)
{
    uint64_t hardware = 0;
    for (int i = 0; i < events->count; i++)
        if (events->events[i].hardware && !events->events[i].fault)
            hardware |= UINT64_C(1) << i;
    families->left_out = __builtin_popcountll(hardware) > MOST_HARDWARE_EVENTS_TWICE ? hardware : 0;
    families->events = events;
    APPEND_TO(families->list, families->count) = counters_open_outside(
        events, (struct counters_target){
                    .inherit = true, .start_at_exec = true, .left_out = families->left_out});
}

void families_close(struct families *families)
{
    for (size_t i = 0; i < families->count; i++)
        counters_free(families->list[i]);
    free(families->list);
    *families = (struct families){0};
}

/* A process deeper in the tree loses its counters if it gains privilege. Every process also ends
 * without them, but that is system time. The user time is only sampled, hence the margin. */
static void notice_stops(struct counters *family, const struct event_set *set, struct usage usage)
{
    usage.cpu_ns = growth(20 * NS_PER_MS, usage.user_ns / 4 * 3);
    counters_notice_stops(family, set, &usage);
}

/* Returns the family's time on a CPU. */
static uint64_t add_family(const struct families *families, struct counters *family,
                           struct timespan *span)
{
    const struct event_set *set = families->events;
    struct count counts[EVENTS_MAX];
    struct cell cells[EVENTS_MAX] = {0};
    counters_read_outside(family, set, counts, span->usage.known != 0);
    if (span->usage.known)
        notice_stops(family, set, span->usage);
    for (int i = 0; i < set->count; i++) {
        if (set->events[i].from_twin || families->left_out >> i & 1)
            span->notes |= NOTE_NO_THREAD;
        else if (family->faults[i])
            span->notes |= note_of_fault(family->faults[i]);
        else
            cells[i] = cell_of_delta(&set->events[i], &counts[i], &span->notes);
    }
    cells_drop_stuck_zeros(set, counts, cells, &span->notes);
    for (int i = 0; i < set->count; i++) {
        span->cells[i].measured &= cells[i].measured;
        span->cells[i].value += cells[i].value;
    }
    return counts_enabled_ns(set, counts);
}

uint64_t families_take(struct families *families, struct timespan *span)
{
    uint64_t enabled_ns = 0;
    for (int i = 0; families->count && i < families->events->count; i++)
        span->cells[i] = (struct cell){.measured = true};
    for (size_t i = 0; i < families->count; i++)
        enabled_ns += add_family(families, families->list[i], span);
    return enabled_ns;
}
