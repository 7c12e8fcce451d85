/* live.h: the busiest threads on stderr, while a run with intervals goes on. */
#pragma once

#include "tool/read/load.h"

/* The other calls do nothing without this one. Without a pane, it writes a line for each frame. */
void live_start(const struct load_request *run_files, uint64_t interval_ns, bool in_a_pane);

/* Returns when it is next due. watts is the machine's, or negative. */
uint64_t live_tend(double watts);

/* Gives the terminal back, until the next frame. */
void live_step_aside(void);
