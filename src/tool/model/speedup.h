/* speedup.h: how much faster each run was than the one with the fewest ranks and threads. */
#pragma once

#include "tool/model/summary.h"

/* Chooses the baseline of a summary by KEY_RUN, if two or more runs can be compared. */
void speedups_settle(struct summary *summary);

/* Of a whole run's group. Negative if it has none. */
double group_speedup(const struct group *group);
