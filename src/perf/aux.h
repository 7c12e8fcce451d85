/* aux.h: an event's AUX buffer, in which a PMU writes its trace over the oldest part.
 * Async-signal-safe. */
#pragma once

#include "perf/ring.h"

/* All zeros is "not mapped". */
struct aux {
    const char *data;
    size_t size; /* a power of two */
    const __u64 *head;
};

/* Whether it is a power of two, in pages. */
bool aux_size_is_valid(uint64_t size);

/* ring is the event's. Returns 0 or -errno; -EPERM is the locking limit. */
int aux_map(struct aux *aux, const struct ring *ring, int fd, size_t size);
void aux_unmap(struct aux *aux);

/* The newest data, oldest part first. */
struct aux_contents {
    struct {
        const char *data;
        size_t size;
    } parts[2];
};

/* The event must be disabled for as long as the contents are in use. */
struct aux_contents aux_newest(const struct aux *aux);
