/* plan.h: what the user asked of compare. */
#pragma once

#include "tool/metrics/request.h"
#include "tool/model/compare/quantities.h"

struct plan {
    const char *operands[SIDE_COUNT]; /* commands; paths if from_reports is set */
    int side_count;                   /* if 1, both operands are the same command */
    bool from_reports, show_output;
    struct metric_options metric_options;
    struct metric_request *metrics;
    const char *events, *limits, *lower_limits, *prepare, *sample, *save, *format, *sysfs;
    uint64_t runs, warmups, top;
    double confidence;
};

/* Reads the events and the limits. A metric that has a limit joins the plan's. False after a
 * complaint. */
bool quantities_parse(struct quantities *quantities, const struct plan *plan);

/* The list that pcrun must count for them, to be freed. With only_named it may be empty. */
char *quantities_event_list(const struct quantities *quantities, const struct plan *plan,
                            bool only_named);

/* Reads "3%" or "-0.5 %" as a fraction. */
bool percent_parse(const char *text, double *fraction);
