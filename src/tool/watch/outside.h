/* outside.h: what pcrun measures of a tree of processes that it starts, from outside them. */
#pragma once

#include "tool/base/child.h"
#include "tool/watch/program.h"
#include "tool/watch/remainder.h"

struct outside {
    enum obstacle obstacle;
    struct counters *counters; /* which the tree inherits, if its first program has an obstacle */
};

/* Before the program starts. */
void outside_start(struct outside *outside, const struct event_set *events, enum obstacle obstacle);

struct tree_end {
    const struct child *child;
    const struct load_request *files; /* of the run */
    bool is_narrowed;                 /* by --only: the user has chosen to leave programs out */
};

/* Writes the row of a program that could not take the shim, and the remainder. */
void outside_finish(struct outside *outside, struct writer *writer, struct tree_end end);
