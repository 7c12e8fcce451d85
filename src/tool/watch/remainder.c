#include "tool/watch/remainder.h"

#include "record/tally.h"
#include "tool/read/load.h"

void reported_add(struct reported *reported, const struct event_set *events,
                  const struct timespan *row)
{
    usage_add(&reported->usage, &row->usage);
    reported->notes |= row->notes;
    for (int i = 0; i < events->count; i++)
        reported->counts[i] += row->cells[i].measured ? row->cells[i].value : 0;
}

struct reading {
    struct reported reported;
    const struct event_set *events;
    int amounts[EVENTS_MAX];
};

/* Rows from other hosts count too, since a container in the tree has a name of its own. A
 * launcher's remote ranks can so hide local work, but nothing is counted twice. */
static void add_row(const struct loaded_row *row, void *context)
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
    reported_add(&reading->reported, reading->events,
                 &(struct timespan){.usage = usage, .notes = row->notes, .cells = cells});
}

struct reported reported_in_files(const struct load_request *files, const struct event_set *events)
{
    struct load_request request = *files;
    request.quiet = true;
    struct loader *loader = loader_open(&request);
    struct reading reading = {.events = events};
    for (int i = 0; loader && i < events->count; i++)
        reading.amounts[i] = amounts_find(loader_amounts(loader), events->events[i].name);
    if (loader)
        loader_threads(loader, add_row, &reading);
    loader_close(loader);
    return reading.reported;
}

void cells_from_usage(struct timespan *span, const struct event_set *events)
{
    for (int i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];
        if (event->twin == TWIN_NONE || event->twin == TWIN_RUNQUEUE_WAIT || event->has_mode ||
            event->fault)
            continue;
        span->cells[i] =
            (struct cell){.measured = true, .value = twin_value(event->twin, &span->usage)};
        span->notes |= NOTE_FROM_RUSAGE;
    }
}

void remainder_write(struct writer *writer, const struct thread_identity *who,
                     struct timespan *whole, enum row_end end, struct reported *reported)
{
    const struct event_set *events = writer->layout.events;
    whole->usage = usage_since(&reported->usage, &whole->usage);
    for (int i = 0; i < events->count; i++)
        whole->cells[i].value = growth(reported->counts[i], whole->cells[i].value);
    writer_add(writer, &(struct row){
                           .scope = SCOPE_UNATTRIBUTED, .thread = who, .span = whole, .end = end});
    reported_add(reported, events, whole);
}
