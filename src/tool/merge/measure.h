/* measure.h: what an event's column means: its unit, its ratios, and how far to trust its sum. */
#pragma once

#include "events/ratios.h"
#include "tool/merge/group.h"

bool metric_is_time(const struct metrics *metrics, int metric); /* in nanoseconds */

/* Whether the sum includes counts that were scaled up from part of the time. */
bool group_is_estimate(const struct group *group, const struct metrics *metrics, int metric);

/* Like group_is_partial, but a sliver of unattributed time does not count: nearly every run has
 * one, and the table states its size anyway. */
bool group_falls_short(const struct group *group, int metric);

/* A ratio of events/ratios.h whose columns are there. */
struct found_ratio {
    char title[40];
    int numerator, denominator;
    enum ratio_form form;
};

enum { FOUND_RATIOS_MAX = 32 };

/* The ratios whose two sides the group measured, in the order of display. Returns how many. */
size_t ratios_find(const struct metrics *metrics, const struct group *group,
                   struct found_ratio found[FOUND_RATIOS_MAX]);

/* A fraction for RATIO_PERCENT. Negative unless the same rows measured both sides. */
double ratio_value(const struct found_ratio *ratio, const struct group *group);
