/* remainder.h: the work of an attached process that no thread row covers.
 *
 * Each thread that is there at the start gets a second set of counters, which all the threads and
 * processes that descend from it inherit. The remainder is the sum of those, less the rows. */
#pragma once

#include <time.h>

#include "tool/attach/watched.h"

struct remainder {
    struct counters **families;
    size_t family_count;
    clockid_t process_clock;
    bool has_clock;
    uint64_t process_start_ns, process_now_ns;
    uint64_t rows_cpu_ns, rows_enabled_ns, rows_counts[EVENTS_MAX];
    uint32_t rows_notes;
};

/* tids were all listed before this call, so none of them can inherit from another. */
void remainder_open(struct remainder *remainder, const struct run *run, const pid_t *tids,
                    size_t count);
void remainder_close(struct remainder *remainder);

/* Notes the process's CPU time, which cannot be read after its end. The first call sets the zero.
 */
void remainder_look(struct remainder *remainder, const struct run *run);

void remainder_subtract(struct remainder *remainder, const struct run *run,
                        const struct timespan *row);

/* Fills in the CPU time, notes and cells. */
void remainder_take(struct remainder *remainder, const struct run *run, struct timespan *span);
