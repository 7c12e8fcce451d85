/* runner.h: runs the two commands under pcrun, turn by turn, into FOLDER/old and FOLDER/new.
 * Sampling changes the counts, so it gets further runs, in FOLDER/old-sampled and new-sampled. */
#pragma once

#include "tool/cmd/compare/plan.h"

/* Gets the folders of the two sides, which last only for the call. Returns success. */
typedef bool runs_reader(char *const folders[SIDE_COUNT], void *context);

/* False after a complaint. */
bool runner_measure(const struct plan *plan, const struct quantities *quantities, runs_reader *read,
                    runs_reader *read_sampled, void *context);
