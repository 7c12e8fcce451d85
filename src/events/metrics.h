/* metrics.h: the built-in metrics. The tool works their formulas out. The shim only looks at the
 * names in them, to know which events to count and which of those to keep in one group. */
#pragma once

#include "events/core_kind.h"

enum metric_form {
    METRIC_RATIO,   /* of two events */
    METRIC_PERCENT, /* the same, shown as a share */
    METRIC_PART,    /* a share that is worked out from several events */
    METRIC_COUNT,
    METRIC_RATE,  /* for each nanosecond of wall time */
    METRIC_CLOCK, /* for each nanosecond on a CPU */
    /* These two are not built in. */
    METRIC_OWN,
    METRIC_OWN_SHARE,
};

enum { ANY_CORE = 0 };

/* A formula may name events, times that end in _ns, and metrics that stand above it. Its events may
 * carry modifiers, if all carry the same: cycles:u and instructions:u give ipc:u. */
struct built_in_metric {
    char name[16], title[16];
    enum metric_form form;
    unsigned kinds; /* the cores that are to count this formula's events */
    char formula[128];
};

/* In the order of display. A report does not say which CPU it is from, so where a name repeats, a
 * line takes the first formula whose events it has. So each must hold on any core that has them. */
extern const struct built_in_metric metric_table[];
extern const size_t metric_count;

/* Its first entry, or NULL. The name may be in any letter case. */
const struct built_in_metric *metric_named(struct span name);

/* The entry of the same name that is meant for these cores, or NULL. */
const struct built_in_metric *metric_for_core(const struct built_in_metric *first,
                                              enum core_kind kind);

/* Steps through the names in a built-in formula, or in a named set. */
bool metric_next_name(const char **cursor, struct span *name);

bool metric_name_is_time(struct span name);

/* "" if the column has just this name, ":u" or the like if it has modifiers too, and else NULL. */
const char *modifiers_after(struct span name, const char *column);
