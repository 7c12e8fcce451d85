#include "record/budget.h"

enum {
    SAMPLE_OVERHEAD = 400, /* all but the stack, with a short callchain */
    FEWEST_SAMPLES = 15,   /* in any ring */
    HELD_MS = 30,          /* in the largest */
    WASTE_TOLERATED = 32,
    BURSTY_FREQUENCY = 1000, /* assumed where the program sets the pace */
    BURSTY_INTERVAL_MS = 10,
    BURSTY_LEAST_LARGEST = 512 << 10,
    LEAST_LARGEST = 64 << 10,
    MOST_LARGEST = 4 << 20,
    HIGHEST_LIMIT = 128 << 20,
};

void budget_start(struct budget *budget, const struct sampler *sampler)
{
    uint64_t frequency = sampler_frequency(sampler);
    *budget = (struct budget){.limit = ring_allowance(),
                              .smallest = ring_page_size(),
                              .frequency = frequency ? frequency : BURSTY_FREQUENCY,
                              .is_bursty = frequency == 0,
                              .stack_size = sampler->attr.sample_stack_user};
    budget->limit = MIN_OF(budget->limit, HIGHEST_LIMIT);
    size_t samples = MAX_OF(budget->frequency * HELD_MS / 1000, FEWEST_SAMPLES);
    size_t wanted = MAX_OF(samples * (budget->stack_size + SAMPLE_OVERHEAD),
                           budget->is_bursty ? BURSTY_LEAST_LARGEST : LEAST_LARGEST);
    budget->largest = power_of_two_below(2 * MIN_OF(wanted, MOST_LARGEST) - 1);
}

static size_t size_within(const struct budget *budget, size_t room)
{
    return power_of_two_below(MAX_OF(MIN_OF(room, budget->largest), budget->smallest));
}

size_t budget_size_for_new_thread(const struct budget *budget)
{
    if (budget->wasted_in_a_row >= WASTE_TOLERATED)
        return size_within(budget, budget->largest / 16);
    size_t free = growth(budget->used, budget->limit);
    return size_within(budget, budget->used ? free / 3 : growth(budget->smallest, free));
}

size_t budget_size_for_busy_thread(const struct budget *budget, size_t busy, size_t idle)
{
    size_t room = growth(idle * budget_cost(budget, budget->smallest), budget->limit);
    return size_within(budget, growth(budget->smallest, room / MAX_OF(busy, 1)));
}

uint32_t budget_stack_size(const struct budget *budget, size_t ring_size)
{
    size_t fitting = growth(SAMPLE_OVERHEAD, ring_size / FEWEST_SAMPLES) & ~(size_t)7;
    return (uint32_t)MIN_OF(MAX_OF(fitting, 8), budget->stack_size);
}

uint64_t budget_drain_interval_ns(const struct budget *budget, size_t ring_size)
{
    size_t samples = ring_size / (budget_stack_size(budget, ring_size) + SAMPLE_OVERHEAD);
    uint64_t interval = samples * NS_PER_S / budget->frequency / 3;
    return budget->is_bursty ? MIN_OF(interval, BURSTY_INTERVAL_MS * NS_PER_MS) : interval;
}
