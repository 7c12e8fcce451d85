/* deltas.h: adds up the rows of one thread, or of one thread in one region. */
#pragma once

#include "tool/base/lookup.h"
#include "tool/read/row.h"

/* A thread's deltas lie in one file or its pieces, and seldom far apart. This limit keeps memory
 * flat; past it the sums are still right, and a thread is counted as two. */
enum { OPEN_SUMS_MAX = 8192 };

struct deltas {
    row_visitor *visit; /* gets each sum */
    void *context;
    size_t limit; /* past this many open sums the oldest is passed on; 0 for no limit */
    struct open_sum *open;
    struct lookup_key key;
};

/* What tells a row's thread, and its region, from all others. */
void deltas_key_of(const struct loaded_row *row, struct lookup_key *key);

void deltas_add(struct deltas *deltas, const struct loaded_row *row);

/* Passes on every sum that is still open, and frees all. */
void deltas_finish(struct deltas *deltas);
