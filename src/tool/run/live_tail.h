/* live_tail.h: follows a run's interval files as they grow, and sums their rows by thread. */
#pragma once

#include "tool/load/lookup.h"
#include "tool/run/run.h"

/* What a thread, or all of them, did in a frame. */
struct activity {
    UT_hash_handle hh;
    char thread_id[48], name[64];
    uint64_t tid, wall_ns, cpu_ns;
    uint64_t unmeasured; /* a bit for each event that a row lacks */
    uint64_t counts[];   /* by event */
};

struct live_frame {
    uint64_t end_ns; /* since the run began */
    uint64_t length_ns;
    size_t count;
    struct activity **threads; /* busiest first */
    struct activity *total;
};

/* Passes over what earlier runs have left in the files. */
void live_tail_start(const struct run *run);

/* Fills in the threads, from the rows of ticks before end_tick that no earlier frame had. */
void live_tail_take(const struct run *run, uint64_t end_tick, struct live_frame *frame);
void live_frame_free(struct live_frame *frame);
