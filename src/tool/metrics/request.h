/* request.h: the metrics that a user asks for, with -M, --metric and --tables. */
#pragma once

#include "tool/base/names.h"
#include "tool/metrics/tables.h"

/* As typed. All zeros asks for nothing. */
struct metric_options {
    const char *named; /* the lists of -M, joined */
    struct names formulas;
    const char *tables;
};

struct metric_request {
    struct definitions definitions;
    struct names built_in; /* metrics, by their columns' names */
    struct names sets;     /* what -e would take for those: @flops, @ipc */
    struct tables *tables; /* or NULL */
};

/* False after a complaint. The request is to be released in any case. */
bool metric_request_read(struct metric_request *request, const struct metric_options *options,
                         const char *sysfs);

/* Whether the name is that of one metric: a defined one, a built-in one, or one of the tables. */
bool metric_request_knows(const struct metric_request *request, const char *name);

/* Adds one name of -M. False after a complaint. */
bool metric_request_add(struct metric_request *request, const char *name);

void metric_request_release(struct metric_request *request);
