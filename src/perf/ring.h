/* ring.h: reading the records that the kernel writes into an event's mmap ring.
 * Async-signal-safe, for one reader at a time. */
#pragma once

#include <linux/perf_event.h>

#include "sys/base.h"

/* All zeros is "not mapped". */
struct ring {
    struct perf_event_mmap_page *page;
    const char *data;
    size_t size;         /* of data, a power of two */
    uint64_t tail, head; /* head as of the last ring_refresh */
};

size_t ring_page_size(void);

/* What rings may lock in this process: the kernel's allowance for them, and half of RLIMIT_MEMLOCK,
 * which io_uring and RDMA in the host draw on too. Other processes may have used some of it. */
size_t ring_allowance(void);

/* size is a power of two, and whole pages. Returns 0 or -errno; -EPERM is the locking limit. */
int ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* Takes note of what has been written so far, and returns how many bytes of it are unread. */
size_t ring_refresh(struct ring *ring);

/* The oldest unread record's header. False if there is none; a damaged one empties the ring. */
bool ring_peek(struct ring *ring, struct perf_event_header *header);

/* Parts of that record, which may wrap around the ring's end. Word 0 is the header. */
uint64_t ring_word(const struct ring *ring, size_t index);
void ring_copy(const struct ring *ring, size_t offset, void *to, size_t length);

/* Gives the record's space back to the kernel. */
void ring_consume(struct ring *ring, size_t length);

/* The highest power of two up to a value that is not 0. */
static inline size_t power_of_two_below(size_t value)
{
    return (size_t)1 << (63 - __builtin_clzl(value));
}
