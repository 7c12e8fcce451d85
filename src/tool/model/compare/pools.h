/* pools.h: the thread pools of the two sides, matched up. */
#pragma once

#include "tool/model/compare/quantities.h"
#include "tool/model/compare/side.h"

struct pool_change {
    char *label;
    struct measurements sides[SIDE_COUNT]; /* a run without the pool counts as 0 */
    bool partial[SIDE_COUNT]; /* the figure is a lower bound, so the change is unknown */
    struct interval change;
};

static inline bool pool_is_whole(const struct pool_change *pool)
{
    return !pool->partial[OLD] && !pool->partial[NEW];
}

struct pool_changes {
    struct pool_change *list; /* the largest difference first */
    size_t count, left_out;
};

/* At most limit of the pools that have the quantity. */
struct pool_changes pools_compare(const struct side sides[SIDE_COUNT], const char *quantity,
                                  size_t limit, double confidence);
void pools_release(struct pool_changes *pools);
