/* counter_probe.h: trials on the calling thread that find out what a PMU really does. */
#pragma once

#include "perf/counter_canary.h"

/* Gives a fault to each event that cannot be counted, and regroups the others so that every group
 * can run. None of the set's counters may be on. */
void probe_set(struct event_set *set);

/* On a hybrid CPU, forms the groups that probe_set would if all had room. Makes no system call. */
void guess_hybrid_groups(struct event_set *set);

/* Whether the group of each of these events runs on some core type. No counter may be on. */
bool probe_groups_run(const struct event_set *set, uint64_t events);

/* Opens an event that never runs, and returns its descriptor or -errno. While any event is open,
 * x86 kernels keep the buffers that they otherwise allocate for every CPU at each opening. */
int pmu_hold(void);
