/* plan.h: what the user asked to have compared, and which of it decides the verdict. */
#pragma once

#include "sys/base.h"

enum { OLD, NEW, SIDE_COUNT };

static inline const char *side_name(int side)
{
    return side == OLD ? "old" : "new";
}

#define CPU_TIME "cpu-time"
#define WALL_TIME "wall-time"

/* An event, or one of the two times. */
struct quantity {
    char *name;
    bool named; /* by the user, so it must be counted */
    bool gated;
    double limit; /* a fraction */
};

struct quantities {
    struct quantity *list;
    size_t count;
    bool wants_default_gate; /* a bare limit that has no -e event to apply to */
    double bare_limit;
};

struct plan {
    const char *operands[SIDE_COUNT]; /* commands, or with from_reports paths */
    bool from_reports, show_output;
    const char *events, *limits, *prepare, *save, *format, *sysfs;
    uint64_t runs, warmups, top;
    double confidence;
};

/* Reads the events and the limits. False after a complaint. */
bool quantities_parse(struct quantities *quantities, const struct plan *plan);
void quantities_release(struct quantities *quantities);

/* The one with this name, which is added if need be. Adding moves the others. */
struct quantity *quantities_get(struct quantities *quantities, const char *name);

/* The list that pcrun must count for them, to be freed. With only_named it may be empty. */
char *quantities_event_list(const struct quantities *quantities, const struct plan *plan,
                            bool only_named);

/* Reads "3%" or "-0.5 %" as a fraction. */
bool percent_parse(const char *text, double *fraction);
