/* tracks.h: the pid and tid under which a trace shows each thread.
 *
 * A viewer knows threads by number alone, but numbers repeat across hosts and runs and when the
 * kernel reuses them. The first to need a number keeps it, and later ones get numbers that no
 * kernel gives. A process that execs stays on its track. */
#pragma once

#include "tool/base/lookup.h"
#include "tool/read/row.h"

/* One program in one process: what a process_id stands for. */
struct image {
    UT_hash_handle hh;
    struct loaded_row *last; /* the row that ends last; it says who */
    uint64_t start_ns, end_ns;
    uint64_t next_start_ns; /* of the program that it execs, or 0 */
    uint64_t pid;           /* in the trace */
    bool execs;
    bool is_remainder; /* it has no other row, and only borrows the program's pid */
};

struct track {
    UT_hash_handle hh;
    const struct image *image;
    uint64_t tid; /* in the trace */
    char *name;
    uint64_t end_ns;
    uint64_t counters; /* a bit for each amount that the trace has a counter of */
};

struct tracks {
    struct image *images;
    struct track *threads;
    struct taken_number *taken;
    uint64_t spare_numbers;
    uint64_t zero_ns; /* the earliest start */
    struct lookup_key key;
};

/* First give it every thread's row, as a row_visitor; then settle. */
void tracks_note(const struct loaded_row *row, void *tracks);
void tracks_settle(struct tracks *tracks);
void tracks_release(struct tracks *tracks);

/* The track of a row's thread, made if need be. NULL if its process was never noted. */
struct track *tracks_add(struct tracks *tracks, const struct loaded_row *row);
struct track *tracks_find(struct tracks *tracks, const struct loaded_row *row);

/* A number that no process or thread has. */
uint64_t tracks_spare_number(struct tracks *tracks);
