/* runs.h: what the page's runs have in common, and how they differ. */
#pragma once

#include "tool/view/page/listing.h"

enum { RUNS_MAX = 20 };

/* The Report's shared pools. The runs are those that the page shows, in its order. */
json_t *shared_pools_of(const struct report *report, const struct run_summary *const *runs,
                        size_t count);

/* The Report's table of the latest runs, or null unless --by names them and there are several. */
json_t *runs_side_by_side(const struct report *report, size_t limit);
