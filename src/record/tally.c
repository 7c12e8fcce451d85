#include "record/tally.h"

size_t tally_size(const struct event_set *set)
{
    return sizeof(struct tally) + (size_t)set->count * sizeof(struct tally_event);
}

unsigned twin_part(enum event_twin twin)
{
    if (twin >= TWIN_READ_BYTES)
        return USAGE_IO;
    if (twin == TWIN_RUNQUEUE_WAIT)
        return USAGE_RUNQUEUE;
    return twin == TWIN_SWITCHES ? USAGE_SWITCHES : USAGE_FAULTS;
}

unsigned events_usage_parts(const struct event_set *set)
{
    unsigned parts = 0;
    for (int i = 0; i < set->count; i++)
        if (twin_is_only_source(set->events[i].twin))
            parts |= twin_part(set->events[i].twin);
    return parts;
}

uint64_t twin_value(enum event_twin twin, const struct usage *usage)
{
    switch (twin) {
    case TWIN_SWITCHES:
        return usage->voluntary_switches + usage->involuntary_switches;
    case TWIN_FAULTS:
        return usage->minor_faults + usage->major_faults;
    case TWIN_MINOR_FAULTS:
        return usage->minor_faults;
    case TWIN_MAJOR_FAULTS:
        return usage->major_faults;
    case TWIN_RUNQUEUE_WAIT:
        return usage->runqueue_ns;
    case TWIN_READ_BYTES:
        return usage->read_bytes;
    case TWIN_WRITE_BYTES:
        return usage->write_bytes;
    case TWIN_DISK_READ_BYTES:
        return usage->disk_read_bytes;
    case TWIN_DISK_WRITE_BYTES:
        return usage->disk_write_bytes;
    default:
        return 0;
    }
}

/* The twin also stands in for a counter that was lost, stopped, or denied to one thread. */
static bool wants_twin(const struct event *event, enum event_fault fault)
{
    bool replaceable = fault == FAULT_DESCRIPTOR_LOST || fault == FAULT_STOPPED ||
                       (fault == FAULT_KERNEL_ONLY && !event->fault);
    return event->from_twin || (replaceable && event->twin != TWIN_NONE);
}

unsigned tally_usage_needed(const struct event_set *set, const uint8_t *faults)
{
    unsigned needed = USAGE_CPU;
    for (int i = 0; i < set->count; i++)
        if (wants_twin(&set->events[i], faults[i]))
            needed |= twin_part(set->events[i].twin);
    return needed;
}

static struct pause_history history_starting(bool paused)
{
    return (struct pause_history){.paused = paused, .counting = !paused};
}

static void start_row(struct tally *tally, const struct event_set *set, uint64_t unix_ns,
                      const struct usage *now)
{
    tally->row_start_ns = unix_ns;
    tally->row_history = history_starting(tally->paused);
    for (int i = 0; i < set->count; i++) {
        struct tally_event *state = &tally->events[i];
        state->at_row_start = state->at_span_start;
        state->row_sum = state->twin_while_paused = 0;
        state->twin_at_pause = twin_value(set->events[i].twin, now);
    }
}

void tally_start(struct tally *tally, const struct event_set *set, uint64_t unix_ns,
                 const struct usage *before, bool paused)
{
    tally->paused = paused;
    tally->span_start_ns = unix_ns;
    tally->at_row_start = tally->at_span_start = *before;
    tally->span_history = history_starting(paused);
    start_row(tally, set, unix_ns, before);
}

void tally_set_paused(struct tally *tally, const struct event_set *set, const struct usage *now,
                      bool paused)
{
    if (tally->paused == paused)
        return;
    tally->paused = paused;
    tally->row_history = tally->span_history = (struct pause_history){true, true};
    for (int i = 0; i < set->count; i++) {
        struct tally_event *state = &tally->events[i];
        uint64_t value = twin_value(set->events[i].twin, now);
        if (paused)
            state->twin_at_pause = value;
        else
            state->twin_while_paused += growth(state->twin_at_pause, value);
    }
}

struct count count_since(const struct count *earlier, const struct count *later)
{
    return (struct count){growth(earlier->value, later->value),
                          growth(earlier->enabled_ns, later->enabled_ns),
                          growth(earlier->running_ns, later->running_ns)};
}

struct cell cell_of_delta(const struct event *event, const struct count *delta, uint32_t *notes)
{
    struct cell cell = {.has_raw = true, .raw = *delta};
    /* A counter's clocks stand still while its thread sleeps: no time enabled is a true 0. */
    cell.measured = delta->running_ns > 0 || delta->enabled_ns == 0;
    if (!cell.measured)
        *notes |= NOTE_NEVER_RAN;
    else if (delta->running_ns < delta->enabled_ns)
        *notes |= NOTE_MULTIPLEXED;
    if (cell.measured && event->unfiltered)
        *notes |= NOTE_UNFILTERED;
    if (delta->running_ns > 0)
        cell.value = count_estimate(event, delta);
    return cell;
}

void cells_drop_stuck_zeros(const struct event_set *set, const struct count *totals,
                            struct cell *cells, uint32_t *notes)
{
    bool stuck = false;
    for (int i = 0; i < set->count; i++)
        stuck |= set->events[i].never_idle && totals[i].running_ns > 0 && totals[i].value == 0;
    for (int i = 0; stuck && i < set->count; i++) {
        if (set->events[i].hardware && cells[i].measured && totals[i].value == 0) {
            cells[i] = (struct cell){0};
            *notes |= NOTE_STUCK_ZERO;
        }
    }
}

/* Whether a counter is an event's source. If not, fills cell with the row's total so far. */
static bool has_counter(const struct tally *tally, const struct event_set *set, int index,
                        const struct observation *now, struct cell *cell, uint32_t *notes)
{
    const struct event *event = &set->events[index];
    const struct tally_event *state = &tally->events[index];
    enum event_fault fault = now->faults[index];
    *cell = (struct cell){0};
    if (!event->from_twin && fault == FAULT_NONE)
        return true;
    /* A stand-in's twin was not followed through pauses, nor perhaps read for the last row. */
    bool lacks_history = tally->row_history.paused || tally->unread_parts & twin_part(event->twin);
    *notes |= fault == FAULT_STOPPED ? NOTE_STOPPED : 0;
    if (!wants_twin(event, fault) || (!event->from_twin && lacks_history)) {
        *notes |= note_of_fault(fault);
    } else if (!(now->usage.known & twin_part(event->twin))) {
        *notes |= NOTE_NO_PROC;
    } else {
        uint64_t end = tally->paused ? state->twin_at_pause : twin_value(event->twin, &now->usage);
        cell->measured = true;
        cell->value =
            growth(twin_value(event->twin, &tally->at_row_start) + state->twin_while_paused, end);
        *notes |= twin_is_only_source(event->twin) ? 0 : NOTE_FROM_RUSAGE;
    }
    return false;
}

static struct cell take_counter_span(struct tally_event *state, const struct event *event,
                                     const struct count *total, bool ends_row, uint32_t *notes)
{
    struct count delta = count_since(&state->at_span_start, total);
    struct count row = count_since(&state->at_row_start, total);
    struct cell cell;
    if (ends_row && delta.running_ns == 0 && delta.enabled_ns > 0 && row.running_ns > 0) {
        /* No later span can take this time over, so it gets the row's mean rate. */
        cell = (struct cell){.measured = true, .has_raw = true, .raw = delta};
        cell.value = scale_by(
            state->row_sum, delta.enabled_ns,
            MAX_OF(growth(state->at_row_start.enabled_ns, state->at_span_start.enabled_ns), 1));
        *notes |= NOTE_MULTIPLEXED;
    } else {
        cell = cell_of_delta(event, &delta, notes);
    }
    if (cell.measured || ends_row)
        state->at_span_start = *total;
    return cell;
}

static void finish_cells(const struct event_set *set, const struct observation *now,
                         struct pause_history history, struct timespan *span)
{
    cells_drop_stuck_zeros(set, now->counts, span->cells, &span->notes);
    if (history.paused)
        span->notes |= NOTE_PAUSED;
    for (int i = 0; !history.counting && i < set->count; i++)
        span->cells[i] = (struct cell){0};
}

/* Adds to the baseline, so that a part that could not be read is reported later, and only once. */
static void take_times(struct timespan *span, uint64_t start_ns, struct usage *baseline,
                       const struct observation *now)
{
    span->start_ns = start_ns;
    span->wall_ns = growth(start_ns, now->unix_ns);
    span->usage = usage_since(baseline, &now->usage);
    span->notes = span->usage.known & USAGE_CPU ? 0 : NOTE_NO_PROC;
    usage_add(baseline, &span->usage);
}

void tally_fit_end(const struct tally *tally, struct observation *now)
{
    now->usage.cpu_ns = MAX_OF(now->usage.cpu_ns, tally->at_span_start.cpu_ns);
    struct usage used = usage_since(&tally->at_row_start, &now->usage);
    now->unix_ns = MAX_OF(now->unix_ns, tally->row_start_ns + used.cpu_ns + used.runqueue_ns);
}

void tally_take_span(struct tally *tally, const struct event_set *set,
                     const struct observation *now, bool ends_row, struct timespan *span)
{
    take_times(span, tally->span_start_ns, &tally->at_span_start, now);
    for (int i = 0; i < set->count; i++) {
        struct tally_event *state = &tally->events[i];
        struct cell *cell = &span->cells[i];
        if (has_counter(tally, set, i, now, cell, &span->notes))
            *cell =
                take_counter_span(state, &set->events[i], &now->counts[i], ends_row, &span->notes);
        else
            cell->value = growth(state->row_sum, cell->value);
        state->row_sum += cell->value;
    }
    finish_cells(set, now, tally->span_history, span);
    tally->span_start_ns += span->wall_ns;
    tally->span_history = history_starting(tally->paused);
}

void tally_take_row(struct tally *tally, const struct event_set *set, const struct observation *now,
                    struct timespan *row)
{
    row->notes = 0;
    for (int i = 0; i < set->count; i++) {
        struct cell *cell = &row->cells[i];
        if (has_counter(tally, set, i, now, cell, &row->notes)) {
            struct count delta = count_since(&tally->events[i].at_row_start, &now->counts[i]);
            *cell = cell_of_delta(&set->events[i], &delta, &row->notes);
        }
        cell->value = tally->events[i].row_sum;
    }
    uint32_t cell_notes = row->notes;
    take_times(row, tally->row_start_ns, &tally->at_row_start, now);
    row->notes |= cell_notes | (row->usage.known & USAGE_SWITCHES ? 0 : NOTE_NO_PROC);
    finish_cells(set, now, tally->row_history, row);
    tally->unread_parts = ~now->usage.known;
    start_row(tally, set, tally->span_start_ns, &now->usage);
}
