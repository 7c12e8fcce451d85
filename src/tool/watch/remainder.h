/* remainder.h: the one remainder: what is known of a whole tree of processes, less its rows.
 *
 * A process or thread that was too brief for the watcher leaves no row, and would look like a
 * saving. The remainder holds its work, and each process's loading and teardown. */
#pragma once

#include "tool/read/load.h"
#include "tool/watch/writer.h"

/* A sum of rows. It starts zeroed. */
struct reported {
    struct usage usage;
    uint64_t counts[EVENTS_MAX];
    uint64_t enabled_ns; /* their time on the counters' clock, which runs on through stolen time */
    uint32_t notes;
};

void reported_add(struct reported *reported, const struct event_set *events,
                  const struct timespan *row);

typedef void span_visitor(const struct loaded_row *row, const struct timespan *span, void *context);

/* Visits the sum of each thread's rows in the run's files. False if not all could be read. */
bool spans_in_files(const struct load_request *files, const struct event_set *events,
                    bool with_intervals, span_visitor *visit, void *context);

/* Fills the empty cells that the kernel's own accounting in the span's usage stands for. */
void cells_from_usage(struct timespan *span, const struct event_set *events);

void span_take_off(struct timespan *span, const struct event_set *events,
                   const struct reported *reported);

/* Takes what is reported off the whole, and writes that as a row. */
void remainder_write(struct writer *writer, struct timespan *whole, enum row_end end,
                     const struct reported *reported);
