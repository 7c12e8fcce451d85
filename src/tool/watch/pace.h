/* pace.h: how often the watcher looks. A node may run a hundred of them beside its real work. */
#pragma once

#include "sys/base.h"

#define WAITS_PERIOD_NS (10 * NS_PER_MS)

uint64_t pace_first_scan(bool is_counting);

/* last_find_ns is when it last began to count a thread, or 0 if it has not. work_ns is the CPU
 * time of the scan that is just over. */
uint64_t pace_next_scan(uint64_t started_ns, uint64_t last_find_ns, uint64_t interval_ns,
                        uint64_t work_ns);

/* When to read the report again, for the threads that it lacks. */
uint64_t pace_next_settling(uint64_t work_ns);

/* Whether a costly reading is due. It is less often as the thread or process gets older. */
bool pace_wants_reading(uint64_t found_at_ns, uint64_t read_at_ns);

/* When to look at waits again, after a round that took this much CPU time. */
uint64_t pace_next_round(uint64_t work_ns);
