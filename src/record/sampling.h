/* sampling.h: the sampling engine. Each thread has an event and a ring, which ticks drain into a
 * writer. Async-signal-safe. Times are CLOCK_MONOTONIC, as in the samples. */
#pragma once

#include "record/budget.h"
#include "record/perf_mappings.h"

/* One thread. Its owner supplies it zeroed, and keeps it until sampling_remove. */
struct sampled {
    struct sampled *prev, *next;
    struct sample_source source;
    pid_t tid;
    uint64_t busy_until_ns;
    uint64_t lost_by_ring, lost_written;
    struct count count_written;
    uint64_t cpu_excused_ns; /* its CPU time when the event opened or last resumed */
    uint64_t next_account_ns;
};

struct sampling {
    /* The owner prepares the sampler, starts the budget, and sets these. */
    struct perf_writer *(*writer)(struct sampling *sampling);
    void (*refused)(struct sampling *sampling, pid_t tid, int error); /* it is not sampled */
    struct mapping_scan *mappings;
    const bool *paused, *may_not_open; /* either may change between calls */

    struct budget budget;
    struct sampled *threads;
    uint64_t unwatched_ns; /* since when a mapping may have gone unreported, or 0 */
    unsigned haste;        /* ticks come 2^haste times as often, since rings were filling up */
    bool has_samples;
    struct sampler sampler;
};

void sampling_add(struct sampling *sampling, struct sampled *thread, pid_t tid, uint64_t now_ns);
void sampling_remove(struct sampling *sampling, struct sampled *thread, uint64_t now_ns);

/* Takes all that the thread's ring holds, and what it has lost. */
void sampling_drain_to_the_end(struct sampling *sampling, struct sampled *thread, uint64_t now_ns);

/* For a thread whose perf events the program has stopped: writes how much time was missed. */
void sampling_note_stop(struct sampling *sampling, struct sampled *thread, uint64_t now_ns);

/* Drains every ring, and moves memory to the busy threads. Returns the time until the next tick. */
uint64_t sampling_tick(struct sampling *sampling, uint64_t now_ns);

/* Follows a change of paused. */
void sampling_apply_pause(struct sampling *sampling, uint64_t now_ns);

void sampling_close_rings(struct sampling *sampling, uint64_t now_ns);

/* In a forked child, which has none of the rings. */
void sampling_forget_threads(struct sampling *sampling);
