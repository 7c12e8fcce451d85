#include "tool/watch/families.h"

#include <stdlib.h>

#include "sys/syscall.h"

void families_open(struct families *families, const struct event_set *events, pid_t pid,
                   const pid_t *tids, size_t count)
{
    *families = (struct families){
        .pid = pid, .events = events, .list = must_alloc(count + 1, sizeof(struct counters *))};
    for (const pid_t *tid = tids; tid < tids + count; tid++) {
        struct counters *family = must_alloc(counters_size(families->events), 1);
        counters_open_outside(family, events,
                              (struct counters_target){.tid = *tid, .inherit = true});
        if (task_is_over(families->pid, *tid)) { /* its faults would empty the sums */
            counters_close(family);
            free(family);
        } else {
            families->list[families->count++] = family;
        }
    }
}

void families_close(struct families *families)
{
    for (size_t i = 0; i < families->count; i++) {
        counters_close(families->list[i]);
        free(families->list[i]);
    }
    free(families->list);
    *families = (struct families){0};
}

void families_look(struct families *families)
{
    if (!families->has_clock) {
        if (clock_getcpuclockid(families->pid, &families->process_clock) != 0)
            return;
        families->has_clock = true;
        families->process_start_ns = sys_clock_ns(families->process_clock);
    }
    uint64_t now_ns = sys_clock_ns(families->process_clock);
    families->process_now_ns = MAX_OF(families->process_now_ns, now_ns);
}

void families_note_row(struct families *families, const struct timespan *row)
{
    uint64_t enabled_ns = 0;
    for (int i = 0; i < families->events->count; i++)
        enabled_ns = MAX_OF(enabled_ns, row->cells[i].raw.enabled_ns);
    families->rows_cpu_ns += row->usage.cpu_ns;
    families->rows_enabled_ns += enabled_ns ? enabled_ns : row->usage.cpu_ns;
}

/* Returns the family's time on a CPU. */
static uint64_t add_family(struct counters *family, const struct event_set *set,
                           struct timespan *span)
{
    struct count counts[EVENTS_MAX];
    struct cell cells[EVENTS_MAX] = {0};
    counters_read_outside(family, set, counts, false);
    for (int i = 0; i < set->count; i++) {
        if (set->events[i].from_twin)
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

void families_take(struct families *families, struct timespan *span)
{
    const struct event_set *set = families->events;
    uint64_t enabled_ns = 0;
    /* Not NOTE_OUTSIDE: readers take such an unattributed row for a whole process. */
    span->notes = 0;
    for (int i = 0; i < set->count; i++)
        span->cells[i] = (struct cell){.measured = true};
    for (size_t i = 0; i < families->count; i++)
        enabled_ns += add_family(families->list[i], set, span);

    /* Neither is too much. The counters see child processes; the clock needs no perf_event. */
    uint64_t process_ns = growth(families->process_start_ns, families->process_now_ns);
    uint64_t counted_ns = families->rows_cpu_ns + growth(families->rows_enabled_ns, enabled_ns);
    span->usage = (struct usage){.known = USAGE_CPU, .cpu_ns = MAX_OF(counted_ns, process_ns)};
}
