/* output.h: where a run's report goes. */
#pragma once

#include "tool/cmd/run/run.h"

/* Decides on the path, and touches no old file. False after a complaint. */
bool output_plan(struct run *run);

/* Makes sure that the report can be written, and clears the old one. False after a complaint. */
bool output_start_afresh(struct run *run);

/* Saves the outcome beside a kept report, or copies the report to its stream. */
void output_finish(const struct run *run);

void output_tell_of_other_ranks(const struct run *run);
