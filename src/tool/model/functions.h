/* functions.h: the functions that a profile's samples hit, pool by pool.
 *
 *     struct functions functions = functions_of(&profile);
 *     functions.pools[0].list[0].frame->name   (the top function of the top pool)
 *
 * A sample counts for its innermost frame only, so the shares add up to 1. */
#pragma once

#include "tool/profile/profile.h"

/* A function or a pool, and the samples that fell in it. */
struct hits {
    const struct frame *frame; /* its name and module. It lasts as long as the profile */
    uint64_t weight, samples;
    double share; /* of the whole profile's weight */
};

struct pool_functions {
    char *label; /* with its program's name, if the profile has several */
    const struct frame *program;
    struct hits all;
    struct hits *list; /* the heaviest first */
    size_t count;
};

struct functions {
    struct pool_functions *pools; /* the heaviest first */
    size_t count;
};

/* The profile must have been loaded with leaves_only. */
struct functions functions_of(const struct profile *profile);
void functions_release(struct functions *functions);

/* Whether a short list should still name the one at this place. */
bool hits_are_notable(const struct hits *hits, size_t place);

/* "1,204 samples of cpu-clock, since cycles cannot be sampled here." The outcome may be NULL.
 * Free it. */
char *samples_sentence(const struct profile *profile, const struct outcome *outcome);
