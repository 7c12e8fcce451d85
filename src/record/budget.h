/* budget.h: how the memory that may be locked is shared among the threads' rings.
 *
 * A smaller ring copies less of the stack with each sample, so that it loses depth, not samples.
 * Threads that take samples get the large rings, from those that do not. */
#pragma once

#include "perf/sampler.h"

struct budget {
    size_t limit, used; /* with each ring's first page */
    size_t smallest, largest;
    uint64_t frequency;
    uint32_t stack_size;
    bool is_bursty;           /* samples come with events, at a rate that nobody knows */
    uint64_t wasted_in_a_row; /* threads that ended without a sample */
};

void budget_start(struct budget *budget, const struct sampler *sampler);

/* What a ring of this size locks. */
static inline size_t budget_cost(const struct budget *budget, size_t ring_size)
{
    return ring_size + budget->smallest;
}

/* Leaves most of what is free for the threads to come. Where threads come and go without a sample
 * it is small, since clearing a large ring takes longer than they live. */
size_t budget_size_for_new_thread(const struct budget *budget);

/* The ring that each busy thread can have if the idle ones have the smallest. */
size_t budget_size_for_busy_thread(const struct budget *budget, size_t busy, size_t idle);

uint32_t budget_stack_size(const struct budget *budget, size_t ring_size);

/* How long a busy thread takes to fill a third of such a ring. */
uint64_t budget_drain_interval_ns(const struct budget *budget, size_t ring_size);
