#include "tool/watch/remainder.h"

#include "record/tally.h"

void reported_add(struct reported *reported, const struct event_set *events,
                  const struct timespan *row)
{
    usage_add(&reported->usage, &row->usage);
    reported->notes |= row->notes;
    uint64_t enabled_ns = 0;
    for (int i = 0; i < events->count; i++) {
        reported->counts[i] += row->cells[i].measured ? row->cells[i].value : 0;
        enabled_ns = MAX_OF(enabled_ns, row->cells[i].raw.enabled_ns);
    }
    reported->enabled_ns += enabled_ns ? enabled_ns : row->usage.cpu_ns;
}

struct reading {
    span_visitor *visit;
    void *context;
    const struct event_set *events;
    int amounts[EVENTS_MAX];
};

static void visit_row(const struct loaded_row *row, void *context)
{
    struct reading *reading = context;
    struct cell cells[EVENTS_MAX];
    for (int i = 0; i < reading->events->count; i++)
        cells[i] =
            (struct cell){.measured = true, .value = row_amount(row, reading->amounts[i]).value};
    struct usage usage = {0};
    int amount = 0;
    for (enum fixed_column column = 0; column < COLUMN_COUNT; column++) {
        if (usage_cell(&usage, column))
            *usage_cell(&usage, column) = row_amount(row, amount).value;
        amount += column_table[column].adding != ADDS_NEVER;
    }
    reading->visit(row, &(struct timespan){.usage = usage, .notes = row->notes, .cells = cells},
                   reading->context);
}

bool spans_in_files(const struct load_request *files, const struct event_set *events,
                    bool with_intervals, span_visitor *visit, void *context)
{
    struct load_request request = *files;
    request.quiet = true;
    struct loader *loader = loader_open(&request);
    struct reading reading = {visit, context, events, {0}};
    for (int i = 0; loader && i < events->count; i++)
        reading.amounts[i] = amounts_find(loader_amounts(loader), events->events[i].name);
    bool is_read = loader && (with_intervals ? loader_threads(loader, visit_row, &reading)
                                             : loader_sums(loader, IN_MAIN, visit_row, &reading));
    loader_close(loader);
    return is_read;
}

void cells_from_usage(struct timespan *span, const struct event_set *events)
{
    for (int i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];
        if (event->twin == TWIN_NONE || !(span->usage.known & twin_part(event->twin)) ||
            event->has_mode || event->fault || span->cells[i].measured)
            continue;
        span->cells[i] =
            (struct cell){.measured = true, .value = twin_value(event->twin, &span->usage)};
        span->notes |= twin_is_only_source(event->twin) ? 0 : NOTE_FROM_RUSAGE;
    }
}

void span_take_off(struct timespan *span, const struct event_set *events,
                   const struct reported *reported)
{
    span->usage = usage_since(&reported->usage, &span->usage);
    for (int i = 0; i < events->count; i++)
        span->cells[i].value = growth(reported->counts[i], span->cells[i].value);
}

void remainder_write(struct writer *writer, struct timespan *whole, enum row_end end,
                     const struct reported *reported)
{
    span_take_off(whole, writer->layout.events, reported);
    writer_add(writer, &(struct row){.scope = SCOPE_UNATTRIBUTED,
                                     .thread = &remainder_identity,
                                     .span = whole,
                                     .end = end});
}
