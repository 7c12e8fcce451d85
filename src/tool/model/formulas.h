/* formulas.h: metrics as columns. A formula is bound to the columns that it names. */
#pragma once

#include "events/metrics.h"
#include "tool/metrics/request.h"
#include "tool/model/columns.h"

struct binding {
    struct formula formula;
    enum metric_form form;
    double scale;
    struct column *inputs; /* copies, in the order of the formula's */
    int *events;           /* the amounts behind those, through other metrics too */
    size_t event_count;
    int region_clock;        /* task-clock, which stands for cpu_ns in a region; or NO_AMOUNT */
    struct binding *instead; /* for a line that lacks one of these inputs, or NULL */
    struct binding *older;   /* the list's owner frees them all */
};

/* Each built-in metric whose inputs are among the columns. */
void columns_add_built_in(struct columns *columns, const struct amounts *amounts);

/* Adds the request's own metrics, and marks the built-in ones that it names. False after a
 * complaint. */
bool columns_add_request(struct columns *columns, const struct amounts *amounts,
                         const struct metric_request *request);

void bindings_release(struct binding *latest);

/* The formula that holds for this group: the first whose inputs it has, or else the first. */
const struct binding *binding_for(const struct column *metric, const struct group *group);

/* An input that the group has no count of, or NO_AMOUNT. */
int binding_missing_input(const struct binding *binding, const struct group *group);

/* The name of an input that no region has, or NULL. */
const char *binding_lacks_in_regions(const struct binding *binding);

/* Whether any of a metric's formulas rests on this event. */
bool metric_uses(const struct column *metric, int amount);
