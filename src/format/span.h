/* span.h: what a thread did in a stretch of time. A row of any kind holds one. */
#pragma once

#include "format/notes.h"
#include "perf/counters.h"
#include "sys/usage.h"

struct cell {
    bool measured; /* else it is empty */
    bool has_raw;  /* a counter was open, whether or not it ran */
    ZEROED_PADDING(6);
    uint64_t value;
    struct count raw;
};

struct timespan {
    uint64_t start_ns; /* Unix time */
    uint64_t wall_ns;
    struct usage usage;
    uint64_t memory_bytes; /* of the process: a row's peak, or at an interval's end; or 0 */
    uint32_t notes;
    ZEROED_PADDING(4);
    struct cell *cells; /* one for each event; the caller supplies them */
};
