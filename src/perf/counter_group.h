/* counter_group.h: the descriptors that a group of events takes on one core type.
 *
 * From Ice Lake on, Intel's top-down metrics are shares of the counter `slots`. They open only in
 * a group that it leads, and count in its modes whatever their own are. */
#pragma once

#include "events/event.h"

struct group_member {
    uint8_t event, part;
    bool only_leads; /* `slots`, where the list lacks it, for the metric in event and part */
};

struct group_members {
    int count;
    struct group_member list[EVENTS_MAX + 1]; /* the leader comes first */
};

/* events has a bit for each index. */
void group_members_find(struct group_members *members, const struct event_set *set, uint64_t events,
                        int core);

/* False if that member would count wrongly under this leader. */
bool group_member_attr(struct perf_event_attr *attr, const struct group_members *members, int index,
                       const struct event_set *set, bool user_only);

/* Whether it is a top-down metric on any core type. */
bool event_needs_slots(const struct event *event);

/* The same, or `slots` itself. */
bool event_uses_slots(const struct event *event);
