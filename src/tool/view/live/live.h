/* live.h: the busiest threads on stderr, while a run with intervals goes on. */
#pragma once

#include "format/row.h"
#include "tool/metrics/request.h"

/* The other calls do nothing without this one. Without a pane, it writes a line for each frame. */
void live_start(const struct event_set *events, const struct metric_request *metrics,
                uint64_t started_ns, uint64_t interval_ns, bool in_a_pane);

/* Each interval row, as the watcher writes it. Only after live_start. */
void live_add(const struct row *interval);

/* Returns when it is next due. watts is the machine's, or negative. */
uint64_t live_tend(uint64_t now_ns, double watts);

/* Gives the terminal back, until the next frame. */
void live_step_aside(void);
