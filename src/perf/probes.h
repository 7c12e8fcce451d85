/* probes.h: experiments with counters on the calling thread, for the doctor. They move it between
 * CPUs, so they are not for the shim. */
#pragma once

#include "events/pmu.h"

/* Moves this thread to the PMU's CPUs. False if it may run on none of them. */
bool run_on_core(const struct pmu *core);

/* Appends the version and the counters that this CPU claims. Nothing on other architectures. */
void describe_x86_pmu(struct text *out);

struct capacity {
    int offered;  /* how many the kernel would put into one group */
    int running;  /* how many got a counter at the same time */
    int counting; /* how many of those moved */
};

/* Here and below, hybrid_core is NULL unless there are several core types. */
struct capacity measure_capacity(const struct pmu *hybrid_core);

struct user_reads {
    bool possible;
    unsigned width; /* in bits; 0 if the kernel does not tell */
};

struct user_reads measure_user_reads(const struct pmu *core, const struct pmu *hybrid_core);

/* Whether samples of this generic event arrive. Returns 0, an errno, or ENODATA if none came. */
int measure_sampling(uint32_t type, uint64_t config, const struct pmu *hybrid_core);
