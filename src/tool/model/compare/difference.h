/* difference.h: which functions changed between two sets of sampled runs.
 *
 *     struct difference difference;
 *     if (difference_load(&difference, &request))
 *         difference.changed[0]->name   (the function that changed most, if count is not 0)
 *     difference_release(&difference);
 *
 * Two builds share no address, and often not even a file's name, so functions go by their names. */
#pragma once

#include "tool/model/compare/quantities.h"
#include "tool/model/compare/statistics.h"
#include "tool/profile/profile.h"

struct function_change {
    UT_hash_handle hh;
    const char *name, *module;
    struct measurements sides[SIDE_COUNT]; /* its own weight in a run */
    uint64_t samples[SIDE_COUNT];          /* in all runs */
    bool has_changed;                      /* beyond the noise */
    uint64_t weight_in_run;
};

/* A frame of the merged graph, with all above it. Weights are those of a mean run. */
struct stack_change {
    UT_hash_handle hh;
    double own[SIDE_COUNT], weights[SIDE_COUNT];
    double proven; /* the part of the change that is in functions that have changed */
};

struct difference {
    /* Each stack of either side, as wide as it is on the side where it is wider. */
    struct profile merged;
    struct stack_change *stacks;
    struct function_change *functions;
    struct function_change **changed; /* the largest change first */
    size_t count;
    size_t runs[SIDE_COUNT];
    uint64_t samples[SIDE_COUNT];
    double weights[SIDE_COUNT]; /* of a mean run */
};

struct difference_request {
    char *paths[SIDE_COUNT];
    struct profile_request profile; /* its files and rows are left open */
    bool of_waits;
    double confidence; /* that no function is named wrongly */
};

/* False after a complaint. The difference is to be released in any case. */
bool difference_load(struct difference *difference, const struct difference_request *request);
void difference_release(struct difference *difference);

const struct stack_change *difference_at(const struct difference *difference,
                                         const struct node *node);
