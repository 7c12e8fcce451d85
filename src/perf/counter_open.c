#include "perf/counter_open.h"

#include <sys/ioctl.h>

#include "perf/counter_group.h"

struct opening {
    struct counters *counters;
    const struct event_set *set;
    struct counters_target target;
    uint8_t *errors;
    bool stop_at_denial;
};

enum event_fault fault_of_error(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return FAULT_DENIED;
    case EINVAL:
    case ENODEV:
    case ENOENT:
    case ENOSYS:
    case ENXIO:
    case EOPNOTSUPP:
        return FAULT_UNSUPPORTED;
    case EMFILE:
    case ENFILE:
        return FAULT_NO_DESCRIPTORS;
    default:
        return FAULT_OPEN_FAILED;
    }
}

/* The events of the set that need a descriptor. */
static uint64_t events_to_open(const struct event_set *set)
{
    uint64_t events = 0;
    for (int i = 0; i < set->count; i++)
        if (!set->events[i].fault && !set->events[i].from_twin && !set->events[i].repeats)
            events |= EVENT_BIT(i);
    return events;
}

uint64_t events_on_pmus(const struct event_set *set, bool only_core)
{
    uint64_t events = 0;
    for (uint64_t left = events_to_open(set); left;) {
        int index = take_event_bit(&left);
        if (only_core ? set->events[index].hardware : !event_is_software(&set->events[index]))
            events |= EVENT_BIT(index);
    }
    return events;
}

uint64_t events_grouped_with(const struct event_set *set, uint64_t among, int index)
{
    uint64_t group = 0;
    while (among) {
        int other = take_event_bit(&among);
        if (set->events[other].group == set->events[index].group)
            group |= EVENT_BIT(other);
    }
    return group;
}

void counter_attr(struct perf_event_attr *attr, const struct event *event, int part, bool user_only)
{
    *attr = event->parts[part];
    attr->read_format = COUNTERS_READ_FORMAT;
    attr->sample_period = 0;
    attr->freq = 0;
    attr->precise_ip = 0;
    if (user_only && !event->has_mode)
        attr->exclude_kernel = attr->exclude_hv = 1;
}

static int open_member(struct opening *opening, const struct group_members *members, int index,
                       const struct counter *leader)
{
    const struct event *event = &opening->set->events[members->list[index].event];
    struct counters_target target = opening->target;
    struct perf_event_attr attr;
    if (!group_member_attr(&attr, members, index, opening->set, opening->counters->user_only))
        return -EINVAL;
    bool alone = index == members->count - 1;
    attr.inherit = target.inherit;
    if (leader) {
        attr.pinned = attr.exclusive = 0;
    } else {
        attr.disabled = !alone || target.paused || target.start_at_exec;
        attr.enable_on_exec = target.start_at_exec && !target.paused;
    }
    int leader_fd = leader ? leader->fd.number : -1;
    if (event->user_read_bit && !target.inherit) {
        uint64_t config1 = attr.config1;
        attr.config1 |= event->user_read_bit;
        int fd = sys_perf_open(&attr, target.tid, leader_fd);
        if (fd != -EINVAL && fd != -EOPNOTSUPP)
            return fd;
        attr.config1 = config1;
    }
    return sys_perf_open(&attr, target.tid, leader_fd);
}

/* Opens the events' parts for one core type. Returns false if it stopped at a denial. */
static bool open_group(struct opening *opening, uint64_t events, int core)
{
    struct counters *counters = opening->counters;
    struct counter *leader = NULL;
    bool waits = false;
    struct group_members members;
    group_members_find(&members, opening->set, events, core);
    for (int i = 0; i < members.count; i++) {
        int index = members.list[i].event, part = members.list[i].part;
        const struct event *event = &opening->set->events[index];
        if (counters->faults[index])
            continue;
        struct counter *counter = &counters->open[counters->open_count];
        int fd = open_member(opening, &members, i, leader);
        int error = -kept_fd_adopt(&counter->fd, fd, KEPT_PERF_EVENT);
        if (error) {
            counters->faults[index] = (uint8_t)fault_of_error(error);
            if (opening->errors)
                opening->errors[index] = (uint8_t)error;
            if (opening->stop_at_denial && is_denial(error) && !event->has_mode)
                return false;
            continue;
        }
        *counter = (struct counter){.fd = counter->fd,
                                    .event = (uint8_t)index,
                                    .times_only = event->timer_parts >> part & 1,
                                    .only_leads = members.list[i].only_leads,
                                    .pinned = event->parts[part].pinned};
        if (!leader) {
            leader = counter;
            waits = i < members.count - 1;
        }
        leader->group_size++;
        counters->open_count++;
    }
    if (waits && !opening->target.paused && !opening->target.start_at_exec)
        sys_call(SYS_ioctl, leader->fd.number, PERF_EVENT_IOC_ENABLE, 0);
    return true;
}

bool counters_open_noting(struct counters *counters, const struct event_set *set,
                          struct counters_target target, uint8_t *errors, bool stop_at_denial)
{
    struct opening opening = {counters, set, target, errors, stop_at_denial};
    for (int i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];
        bool is_blind = counters->user_only && event->kernel_only && !event->has_mode;
        bool needs_counter = !event->fault && !event->from_twin;
        if (needs_counter && target.left_out & EVENT_BIT(i))
            counters->faults[i] = FAULT_DENIED;
        else if (needs_counter && is_blind)
            counters->faults[i] = FAULT_KERNEL_ONLY;
        else
            counters->faults[i] = (uint8_t)event->fault;
    }
    for (uint64_t left = events_to_open(set); left;) {
        uint64_t members = events_grouped_with(set, left, __builtin_ctzll(left));
        left &= ~members;
        for (int core = 0; core < MAX_OF(set->core_types, 1); core++)
            if (!open_group(&opening, members, core))
                return false;
    }
    counters_share_faults(counters, set);
    counters_note_start(counters, set, target);
    return true;
}

void counters_open(struct counters *counters, const struct event_set *set,
                   struct counters_target target)
{
    counters->user_only = set->user_only;
    if (counters_open_noting(counters, set, target, NULL, !set->user_only))
        return;
    counters_close(counters);
    counters->user_only = true;
    counters_open_noting(counters, set, target, NULL, false);
}
