/* tally.h: turns one thread's running totals into the deltas that rows hold.
 *
 * A span runs from one observation to the next, and a row is the sum of its spans. So intervals add
 * up to their row exactly, even where each was scaled on its own. */
#pragma once

#include "format/span.h"

/* A thread's totals at one moment. */
struct observation {
    uint64_t unix_ns;
    struct usage usage;
    const struct count *counts;
    const uint8_t *faults;
};

struct tally_event {
    struct count at_row_start, at_span_start;
    uint64_t row_sum;
    uint64_t twin_at_pause, twin_while_paused;
};

/* Whether the events were paused, and whether they were counting, at some time in a stretch. */
struct pause_history {
    bool paused, counting;
};

struct tally {
    uint64_t row_start_ns, span_start_ns;
    struct usage at_row_start, at_span_start;
    unsigned unread_parts; /* the usage_parts in which at_row_start is out of date */
    bool paused;
    struct pause_history row_history, span_history;
    struct tally_event events[];
};

size_t tally_size(const struct event_set *set);

/* Starts a zeroed tally. before is the usage that is not this tally's to report. */
void tally_start(struct tally *tally, const struct event_set *set, uint64_t unix_ns,
                 const struct usage *before, bool paused);

/* The usage_parts that the events' cells need. faults is as in struct counters. */
unsigned tally_usage_needed(const struct event_set *set, const uint8_t *faults);

void tally_set_paused(struct tally *tally, const struct event_set *set, const struct usage *now,
                      bool paused);

/* Before one thread's last span. The scheduler's clock and the wall clock are neither the same nor
 * read at one instant, so this moves the end as far as the row's running and waiting reach. It also
 * keeps the CPU time from falling below the spans so far: an outside reader may have run ahead. */
void tally_fit_end(const struct tally *tally, struct observation *now);

/* The delta since the last span. A row's last span is taken with ends_row. */
void tally_take_span(struct tally *tally, const struct event_set *set,
                     const struct observation *now, bool ends_row, struct timespan *span);

/* The sum of the spans since the last row. Follows tally_take_span, with the same observation. */
void tally_take_row(struct tally *tally, const struct event_set *set, const struct observation *now,
                    struct timespan *row);

/* The usage_part that holds a twin, and those that the set's events have no other source for. */
unsigned twin_part(enum event_twin twin);
unsigned events_usage_parts(const struct event_set *set);

uint64_t twin_value(enum event_twin twin, const struct usage *usage);

struct count count_since(const struct count *earlier, const struct count *later);

/* The cell for a counter's raw delta. Adds to notes why it is empty or an estimate. */
struct cell cell_of_delta(const struct event *event, const struct count *delta, uint32_t *notes);

/* Empties the hardware cells that a hypervisor holds at 0. totals are since the counters opened. */
void cells_drop_stuck_zeros(const struct event_set *set, const struct count *totals,
                            struct cell *cells, uint32_t *notes);
