#include "tool/attach/remainder.h"

#include <stdlib.h>

#include "sys/syscall.h"

void remainder_open(struct remainder *remainder, const struct run *run, const pid_t *tids,
                    size_t count)
{
    *remainder = (struct remainder){.families = must_alloc(count + 1, sizeof(struct counters *))};
    for (const pid_t *tid = tids; tid < tids + count; tid++) {
        struct counters *family = must_alloc(counters_size(run->events), 1);
        counters_open_outside(family, run, (struct counters_target){.tid = *tid, .inherit = true});
        if (task_is_over(run->attach_pid, *tid)) { /* its faults would empty the sums */
            counters_close(family);
            free(family);
        } else {
            remainder->families[remainder->family_count++] = family;
        }
    }
}

void remainder_close(struct remainder *remainder)
{
    for (size_t i = 0; i < remainder->family_count; i++) {
        counters_close(remainder->families[i]);
        free(remainder->families[i]);
    }
    free(remainder->families);
    *remainder = (struct remainder){0};
}

void remainder_look(struct remainder *remainder, const struct run *run)
{
    if (!remainder->has_clock) {
        if (clock_getcpuclockid(run->attach_pid, &remainder->process_clock) != 0)
            return;
        remainder->has_clock = true;
        remainder->process_start_ns = sys_clock_ns(remainder->process_clock);
    }
    uint64_t now_ns = sys_clock_ns(remainder->process_clock);
    remainder->process_now_ns = MAX_OF(remainder->process_now_ns, now_ns);
}

void remainder_subtract(struct remainder *remainder, const struct run *run,
                        const struct timespan *row)
{
    uint64_t enabled_ns = 0;
    for (int i = 0; i < run->events->count; i++) {
        remainder->rows_counts[i] += row->cells[i].measured ? row->cells[i].value : 0;
        enabled_ns = MAX_OF(enabled_ns, row->cells[i].raw.enabled_ns);
    }
    remainder->rows_cpu_ns += row->usage.cpu_ns;
    remainder->rows_enabled_ns += enabled_ns ? enabled_ns : row->usage.cpu_ns;
    remainder->rows_notes |= row->notes & NOTE_MULTIPLEXED;
}

/* Returns the family's time on a CPU. */
static uint64_t add_family(struct counters *family, const struct event_set *set,
                           struct timespan *span)
{
    struct count counts[EVENTS_MAX];
    struct cell cells[EVENTS_MAX] = {0};
    counters_read(family, set, counts);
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

void remainder_take(struct remainder *remainder, const struct run *run, struct timespan *span)
{
    const struct event_set *set = run->events;
    uint64_t enabled_ns = 0;
    /* Not NOTE_OUTSIDE: readers take such an unattributed row for a whole process. */
    span->notes = remainder->rows_notes;
    for (int i = 0; i < set->count; i++)
        span->cells[i] = (struct cell){.measured = true};
    for (size_t i = 0; i < remainder->family_count; i++)
        enabled_ns += add_family(remainder->families[i], set, span);
    for (int i = 0; i < set->count; i++)
        span->cells[i].value = growth(remainder->rows_counts[i], span->cells[i].value);

    /* Neither is too much. The counters see child processes; the clock needs no perf_event. */
    uint64_t process_ns = growth(remainder->process_start_ns, remainder->process_now_ns);
    span->usage = (struct usage){.known = USAGE_CPU,
                                 .cpu_ns = MAX_OF(growth(remainder->rows_enabled_ns, enabled_ns),
                                                  growth(remainder->rows_cpu_ns, process_ns))};
}
