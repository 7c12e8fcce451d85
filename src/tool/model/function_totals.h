/* function_totals.h: what each function of a profile cost, by itself and with its callees. */
#pragma once

#include "tool/model/group.h"
#include "tool/profile/profile.h"

/* The keys that samples can be told apart by, beside their function. */
enum { KEYS_OF_SAMPLES = KEY_FUNCTION | KEY_RUN | KEY_PROGRAM | KEY_POOL | KEY_THREAD };

struct function_total {
    UT_hash_handle hh;
    struct function_place {
        const struct frame *program, *pool, *thread; /* NULL where the keys do not go so far */
        const struct frame *function;
    } place;
    uint64_t weight, samples; /* in the function itself */
    uint64_t total_weight;    /* wherever it is on the stack, however often */
    unsigned open_calls;
};

struct function_totals {
    struct function_total **list; /* the heaviest first */
    size_t count;
    struct function_total *table;
};

/* With KEY_THREAD, the profile must have been loaded by_thread. The totals point into it. */
struct function_totals function_totals_of(const struct profile *profile, unsigned keys);
void function_totals_sort_by_total(struct function_totals totals);
void function_totals_release(struct function_totals *totals);

/* What is left of a node without its children. */
uint64_t node_own_weight(const struct node *node);
uint64_t node_own_samples(const struct node *node);
