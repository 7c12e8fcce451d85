/* saved_metrics.h: a request for metrics, and the stored runs that it is to apply to. */
#pragma once

#include "tool/metrics/request.h"
#include "tool/model/summary.h"

/* Adds the formulas that the runs were recorded with. Returns false, after a complaint, if the
 * request has tables that are for another CPU than a run's. */
bool metrics_suit_runs(struct metric_request *request, const struct summary *summary);
