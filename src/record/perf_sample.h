/* perf_sample.h: moving records from a ring to a file. Async-signal-safe. */
#pragma once

#include "perf/ring.h"
#include "record/perf_records.h"

/* Appends the ring's oldest record as it is, and returns the copy. */
void *perf_put_from_ring(struct perf_writer *writer, const struct ring *ring, size_t size);

/* The same for a sample with this attr. The kernel reserves the whole stack size that was asked
 * for, and this keeps only what it filled, and nothing of the arguments and the environment. */
void perf_put_sample(struct perf_writer *writer, const struct ring *ring,
                     struct perf_event_header header, const struct perf_event_attr *attr);
