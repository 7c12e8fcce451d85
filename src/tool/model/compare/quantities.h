/* quantities.h: what is compared between the two sides, and which of it decides the verdict. */
#pragma once

#include "sys/base.h"

enum { OLD, NEW, SIDE_COUNT };

static inline const char *side_name(int side)
{
    return side == OLD ? "old" : "new";
}

#define CPU_TIME "cpu-time"
#define WALL_TIME "wall-time"

/* An event, a metric, or one of the two times. */
struct quantity {
    char *name;
    bool named; /* by the user, so it must be counted */
    bool is_metric;
    bool gated;
    bool must_not_fall; /* where more is better: it fails by falling further than the limit */
    double limit;       /* a fraction */
};

struct quantities {
    struct quantity *list;
    size_t count;
    bool wants_default_gate; /* a bare limit that has no -e event to apply to */
    double bare_limit;
};

/* NULL if there is none. */
struct quantity *quantities_find(const struct quantities *quantities, const char *name);

/* The one with this name, which is added if need be. Adding moves the others. */
struct quantity *quantities_get(struct quantities *quantities, const char *name);
void quantities_release(struct quantities *quantities);
