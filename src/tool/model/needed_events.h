/* needed_events.h: which events a run must count for the metrics that it was asked for. */
#pragma once

#include "events/event.h"
#include "tool/metrics/request.h"

struct needed_events {
    char *list;                   /* for the shim, to be freed; NULL for the default events */
    uint8_t partners[EVENTS_MAX]; /* for each event of that list; see struct event */
};

/* Adds the metrics' events to the typed list, which may be NULL, and spells out the names of the
 * tables. Without a typed list the default events stay only if they are all that is needed. False
 * after a complaint. */
bool needed_events_find(struct needed_events *needed, const struct metric_request *request,
                        const char *typed, const char *sysfs, bool has_regions);

/* The amounts that a report of these events would have. Free them with amounts_free. */
struct amounts;
void amounts_of_events(struct amounts *amounts, const struct event_set *set);
