/* losses.h: a run's efficiency in words. */
#pragma once

#include "tool/model/efficiency.h"
#include "tool/model/findings.h"

/* What lies behind a factor of the run's efficiency, in a few words. Free it. */
char *factor_detail(const struct run_summary *run, enum factor factor);

/* Whether the ranks' work is known, which says more than their CPU time: one that waits spins. */
bool run_knows_work_of_ranks(const struct run_summary *run);

/* What an inefficient run loses most to, and the rank that the others wait for. */
void find_losses(struct findings *findings, const struct run_summary *run);
