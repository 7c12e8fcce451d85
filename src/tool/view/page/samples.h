/* samples.h: what the page makes of stacks: top functions, flame graphs, and the remarks on them.
 */
#pragma once

#include "tool/view/page/listing.h"

/* A Run's samples, with at most limit functions. */
json_t *samples_of(const struct report *report, const struct run_summary *run, size_t limit);

/* The flame graph of a run's waits, or null. */
json_t *flame_of_waits(const struct report *report, const struct run_summary *run);
