/* remainder.h: the one remainder: what is known of a whole tree of processes, less its rows.
 *
 * A static child, one that cleared its environment and one that was killed leave no row, and would
 * look like a saving. The remainder holds their work, and each process's loading and teardown. */
#pragma once

#include "tool/read/load.h"
#include "tool/watch/writer.h"

/* The sum of the rows so far. It starts zeroed. */
struct reported {
    struct usage usage;
    uint64_t counts[EVENTS_MAX];
    uint32_t notes;
};

void reported_add(struct reported *reported, const struct event_set *events,
                  const struct timespan *row);

/* The rows in the run's files. What cannot be read counts as 0. */
struct reported reported_in_files(const struct load_request *files, const struct event_set *events);

/* Fills the cells that the kernel's own accounting in the span's usage stands for. */
void cells_from_usage(struct timespan *span, const struct event_set *events);

/* Takes what is reported off the whole, and writes that as a row, which then counts as reported. */
void remainder_write(struct writer *writer, const struct thread_identity *who,
                     struct timespan *whole, enum row_end end, struct reported *reported);
