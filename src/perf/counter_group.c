#include "perf/counter_group.h"

#include "perf/counter_open.h"

enum { SLOTS_CODE = 0x0400, FIRST_METRIC_CODE = 0x8000, METRIC_NUMBER_BITS = 0x0700 };

/* 0 unless it is a raw code of an x86 core. */
static uint64_t x86_code(const struct event *event, int part)
{
#ifdef __x86_64__
    const struct perf_event_attr *attr = &event->parts[part];
    if (event->hardware && attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
        return attr->config;
#endif
    (void)event, (void)part;
    return 0;
}

static bool is_metric(const struct event *event, int part)
{
    return (x86_code(event, part) & ~(uint64_t)METRIC_NUMBER_BITS) == FIRST_METRIC_CODE;
}

bool event_needs_slots(const struct event *event)
{
    for (int part = 0; part < event->part_count; part++)
        if (is_metric(event, part))
            return true;
    return false;
}

bool event_uses_slots(const struct event *event)
{
    for (int part = 0; part < event->part_count; part++)
        if (x86_code(event, part) == SLOTS_CODE)
            return true;
    return event_needs_slots(event);
}

/* Puts the member at `from` first. If it is one past the end, the list grows. */
static void put_first(struct group_members *members, int from, struct group_member leader)
{
    if (from == members->count)
        members->count++;
    for (; from > 0; from--)
        members->list[from] = members->list[from - 1];
    members->list[0] = leader;
}

void group_members_find(struct group_members *members, const struct event_set *set, uint64_t events,
                        int core)
{
    int slots = -1, metric = -1;
    members->count = 0;
    while (events) {
        int index = take_event_bit(&events);
        const struct event *event = &set->events[index];
        int part = event_part_on_core(event, core);
        if (part < 0)
            continue;
        if (slots < 0 && x86_code(event, part) == SLOTS_CODE)
            slots = members->count;
        if (metric < 0 && is_metric(event, part))
            metric = members->count;
        members->list[members->count++] =
            (struct group_member){.event = (uint8_t)index, .part = (uint8_t)part};
    }
    if (metric < 0)
        return;
    struct group_member leader = members->list[slots < 0 ? metric : slots];
    leader.only_leads = slots < 0;
    put_first(members, slots < 0 ? members->count : slots, leader);
}

bool group_member_attr(struct perf_event_attr *attr, const struct group_members *members, int index,
                       const struct event_set *set, bool user_only)
{
    struct group_member member = members->list[index], leader = members->list[0];
    counter_attr(attr, &set->events[member.event], member.part, user_only);
    if (member.only_leads)
        attr->config = SLOTS_CODE;
    if (!is_metric(&set->events[member.event], member.part))
        return true;
    struct perf_event_attr slots;
    counter_attr(&slots, &set->events[leader.event], leader.part, user_only);
    return attr->exclude_user == slots.exclude_user &&
           attr->exclude_kernel == slots.exclude_kernel &&
           attr->exclude_host == slots.exclude_host && attr->exclude_guest == slots.exclude_guest;
}
