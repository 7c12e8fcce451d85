/* remarks.h: what a run's figures cover, and why some are missing. */
#pragma once

#include "tool/base/names.h"
#include "tool/model/summary.h"

/* The thread rows' part of the CPU time. Negative if that cannot be said. */
double run_coverage(const struct run_summary *run);

/* Sentences, not yet safe for a terminal. */
struct names remarks_of(const struct run_summary *run);
