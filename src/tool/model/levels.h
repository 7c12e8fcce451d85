/* levels.h: which level of cache the kernel's generic events count depends on the CPU's maker. */
#pragma once

#include "tool/model/selection.h"
#include "tool/model/summary.h"

/* Puts the level into the titles of their ratios, if all runs had CPUs that agree on it. A run of
 * this host that recorded no CPU is taken to have had the present one. */
void choice_name_levels(struct choice *choice, const struct summary *summary);
