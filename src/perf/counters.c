#include "perf/counters.h"

#include <string.h>

#include "perf/counter_group.h"
#include "perf/counter_open.h"

size_t counters_size(const struct event_set *set)
{
    /* Until the set is fitted to the cores, a hardware event may still gain parts. */
    size_t descriptors = 0;
    for (const struct event *event = set->events; event < set->events + set->count; event++) {
        size_t parts =
            event->hardware && !set->fitted ? EVENT_PARTS_MAX : (size_t)event->part_count;
        if (!event->fault)
            descriptors += event_needs_slots(event) ? 2 * parts : parts;
    }
    return sizeof(struct counters) + descriptors * sizeof(struct counter);
}

/* Each core type's part is enabled all the time, and runs only on its own cores. They start and
 * are read moments apart, so the shortest enabled time is the one that all of them cover. */
static void add_part(struct count *count, const struct group_reading *reading, uint64_t value,
                     bool is_first)
{
    count->value += value;
    count->running_ns += reading->running_ns;
    count->enabled_ns =
        is_first ? reading->enabled_ns : MIN_OF(count->enabled_ns, reading->enabled_ns);
}

static void fail(struct counters *counters, uint64_t events, enum event_fault fault)
{
    while (events) {
        uint8_t *own = &counters->faults[take_event_bit(&events)];
        if (!*own)
            *own = (uint8_t)fault;
    }
}

void counters_share_faults(struct counters *counters, const struct event_set *set)
{
    for (int i = 0; i < set->count; i++)
        if (set->events[i].repeats)
            counters->faults[i] = counters->faults[set->events[i].repeats - 1];
}

void counters_fail(struct counters *counters, const struct event_set *set, uint64_t events,
                   enum event_fault fault)
{
    fail(counters, events, fault);
    counters_share_faults(counters, set);
}

long counters_read_leader(struct counters *counters, struct counter *leader,
                          struct group_reading *reading)
{
    if (!kept_fd_intact(&leader->fd))
        return -EBADF;
    long length = sys_read(leader->fd.number, reading, sizeof *reading);
    if (length > 0)
        leader->enabled_ns = reading->enabled_ns;
    else if (length == 0)
        fail(counters, group_events(leader), leader->enabled_ns ? FAULT_STOPPED : FAULT_NO_COUNTER);
    return length;
}

/* Returns the events that it has added to. */
static uint64_t read_group(struct counters *counters, const struct event_set *set,
                           struct counter *leader, struct count *counts, uint64_t begun)
{
    struct group_reading reading;
    long length = counters_read_leader(counters, leader, &reading);
    /* Software events never wait for a counter. But one that opens while its thread is leaving a
     * CPU shows the rest of that switch as time that it missed, and would be scaled up. */
    if (length > 0 && reading.running_ns < reading.enabled_ns &&
        !(group_events(leader) & events_on_pmus(set, false)))
        reading.running_ns = reading.enabled_ns;
    /* A member that was closed has left the group, and the values after it have moved up. */
    bool whole = length > 0 && reading.size == leader->group_size;
    uint64_t present = 0, added = 0;
    for (int i = 0; i < leader->group_size; i++)
        if (whole || (length > 0 && kept_fd_intact(&leader[i].fd)))
            present |= EVENT_BIT(i);
    if (!whole && length > 0 && reading.size != (uint64_t)__builtin_popcountll(present))
        present = 0;
    for (int i = 0, slot = 0; i < leader->group_size; i++) {
        if (!(present & EVENT_BIT(i))) {
            fail(counters, EVENT_BIT(leader[i].event), FAULT_DESCRIPTOR_LOST);
            continue;
        }
        uint64_t value = reading.values[slot++];
        if (leader[i].only_leads)
            continue;
        add_part(&counts[leader[i].event], &reading, leader[i].times_only ? 0 : value,
                 !(begun & EVENT_BIT(leader[i].event)));
        added |= EVENT_BIT(leader[i].event);
    }
    return added;
}

void counters_read(struct counters *counters, const struct event_set *set, struct count *counts)
{
    memset(counts, 0, (size_t)set->count * sizeof *counts);
    uint64_t begun = 0;
    for (struct counter *leader = counters->open; leader < counters_end(counters);
         leader += leader->group_size)
        begun |= read_group(counters, set, leader, counts, begun);
    counters_share_faults(counters, set);
    for (int i = 0; i < set->count; i++) {
        if (set->events[i].repeats)
            counts[i] = counts[set->events[i].repeats - 1];
        if (counters->faults[i])
            counts[i] = (struct count){0};
        counts[i].enabled_ns = MAX_OF(counts[i].enabled_ns, counts[i].running_ns);
    }
}

void counters_close(struct counters *counters)
{
    /* Members first: closing a leader would make the kernel schedule each of them on its own. */
    while (counters->open_count > 0)
        kept_fd_close(&counters->open[--counters->open_count].fd);
}

uint64_t counts_enabled_ns(const struct event_set *set, const struct count *counts)
{
    uint64_t longest_ns = 0;
    for (int i = 0; i < set->count; i++)
        longest_ns = MAX_OF(longest_ns, counts[i].enabled_ns);
    return longest_ns;
}

uint64_t count_estimate(const struct event *event, const struct count *delta)
{
    uint64_t count = delta->value;
    if (delta->running_ns && delta->running_ns < delta->enabled_ns)
        count = scale_by(count, delta->enabled_ns, delta->running_ns);
    return event->scale.mantissa ? scale_apply(count, event->scale, 0) : count;
}
