#include "perf/counter_probe.h"

#include <sys/ioctl.h>

#include "events/cores.h"
#include "events/ratios.h"
#include "perf/counter_open.h"

/* What a short loop counts; false if the counter did not open or run. */
static bool count_briefly(struct perf_event_attr attr, uint64_t *value)
{
    attr.size = sizeof attr;
    attr.read_format = COUNTERS_READ_FORMAT;
    attr.pinned = 1;
    int fd = sys_perf_open(&attr, 0, -1);
    if (fd < 0)
        return false;
    for (volatile int i = 0; i < 100; i++)
        ;
    struct group_reading reading;
    bool ran = sys_read(fd, &reading, sizeof reading) > 0 && reading.running_ns > 0;
    sys_close(fd);
    *value = ran ? reading.values[0] : 0;
    return ran;
}

bool probe_pmu_is_dead(void)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1};
    uint64_t value;
    return count_briefly(attr, &value) && value == 0;
}

bool probe_ignores_modes(void)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_HW_INSTRUCTIONS};
    attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 1;
    uint64_t value;
    return HAS_RISCV_QUIRKS && count_briefly(attr, &value) && value > 0;
}

/* As on RISC-V without Sscofpmf. */
static bool lacks_mode_filter(void)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1};
    int error = perf_open_error(&attr);
    return error == EINVAL || error == EOPNOTSUPP;
}

/* Tries the members' parts for one core type as a group. Pinned, it goes before other users'
 * multiplexed events, and a read gives nothing if the NMI watchdog or its like leaves it no room.
 * Returns 0, the errno of an opening, or ENOSPC for no room. */
static int try_on_core(const struct event_set *set, uint64_t members, int core)
{
    int fds[EVENTS_MAX], count = 0, error = 0;
    while (members && !error) {
        const struct event *event = &set->events[take_event_bit(&members)];
        int part = event_part_on_core(event, core);
        if (part < 0)
            continue;
        struct perf_event_attr attr;
        counter_attr(&attr, event, part, set->user_only);
        attr.disabled = attr.pinned = count == 0;
        attr.exclusive &= count == 0;
        fds[count] = sys_perf_open(&attr, 0, count ? fds[0] : -1);
        error = fds[count] < 0 ? -fds[count] : 0;
        count += !error;
    }
    if (count && !error) {
        struct group_reading reading;
        sys_call(SYS_ioctl, fds[0], PERF_EVENT_IOC_ENABLE, 0);
        error = sys_read(fds[0], &reading, sizeof reading) > 0 ? 0 : ENOSPC;
    }
    while (count > 0)
        sys_close(fds[--count]);
    return error;
}

static bool can_run(const struct event_set *set, uint64_t members)
{
    for (int core = 0; core < MAX_OF(set->core_types, 1); core++)
        if (try_on_core(set, members, core) != 0)
            return false;
    return true;
}

/* Tries one part alone, and then the encodings that PMUs with fewer features want instead. */
static int try_part(struct event_set *set, int index, int part)
{
    struct event *event = &set->events[index];
    struct perf_event_attr *attr = &event->parts[part];
    int core = event->part_cores[part];
    arm_translate_generic(attr, set->sysfs);
    int error = try_on_core(set, EVENT_BIT(index), core);
    if (error != EINVAL && error != EOPNOTSUPP)
        return error;

    /* Apple's PMU insists on leaving out guests, and simple ones refuse to. */
    struct perf_event_attr typed = *attr;
    attr->exclude_guest = !attr->exclude_guest;
    if (!attr->exclude_host && try_on_core(set, EVENT_BIT(index), core) == 0)
        return 0;
    *attr = typed;

    /* A PMU with no mode filter needs the right to count the kernel. */
    if (set->user_only && !event->has_mode && (!event->hardware || lacks_mode_filter())) {
        event->cause = CAUSE_NO_MODE_FILTER;
        return EACCES;
    }
    return error;
}

static void try_alone(struct event_set *set, int index)
{
    struct event *event = &set->events[index];
    for (int part = event->part_count - 1; part >= 0; part--) {
        int error = try_part(set, index, part);
        if (error != ENOSPC && !fault_lasts(fault_of_error(error)))
            continue;
        if (event_counting_parts(event) > 1 || part >= event_counting_parts(event))
            event_drop_part(event, part);
        else if (error != ENOSPC)
            event_fail(event, error);
        else if (HAS_RISCV_QUIRKS) /* elsewhere it may find room later, and is empty until then */
            event_lack(event, CAUSE_NOT_LISTED);
    }
}

static void share_repeats(struct event_set *set, uint64_t events)
{
    for (uint64_t later = events; later;) {
        int index = take_event_bit(&later);
        struct event *event = &set->events[index];
        for (uint64_t earlier = events & (EVENT_BIT(index) - 1); earlier && !event->repeats;) {
            int other = take_event_bit(&earlier);
            const struct perf_event_attr *a = event->parts, *b = set->events[other].parts;
            bool same_modes =
                a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
            if (a->type == b->type && a->config == b->config &&
                (same_modes || event->unfiltered || set->events[other].unfiltered))
                event->repeats = (uint8_t)(other + 1);
        }
    }
}

static void meet_riscv_quirks(struct event_set *set, uint64_t hardware)
{
    bool ignores_modes = probe_ignores_modes();
    for (uint64_t left = hardware; left && ignores_modes;) {
        struct event *event = &set->events[take_event_bit(&left)];
        event->unfiltered = event->has_mode
                                ? event->parts->exclude_user || event->parts->exclude_kernel
                                : set->user_only;
    }
    share_repeats(set, hardware);
}

static void put_in_group(struct event_set *set, uint64_t members)
{
    int leader = __builtin_ctzll(members);
    while (members)
        set->events[take_event_bit(&members)].group = (uint8_t)leader;
}

static bool merge(struct event_set *set, uint64_t among, int a, int b)
{
    uint64_t members = events_grouped_with(set, among, a) | events_grouped_with(set, among, b);
    if (set->events[a].group == set->events[b].group || !can_run(set, members))
        return false;
    put_in_group(set, members);
    return true;
}

static void merge_ratios(struct event_set *set, uint64_t loose)
{
    for (const struct ratio *ratio = ratio_table; ratio < ratio_table + ratio_count; ratio++)
        for (uint64_t above = loose; above;) {
            int a = take_event_bit(&above);
            for (uint64_t below = loose; below;) {
                int b = take_event_bit(&below);
                if (ratio_joins(ratio, set->events[a].name, set->events[b].name))
                    merge(set, loose, a, b);
            }
        }
}

/* The kernel rotates groups by one a tick, so the fewer there are, the sooner each gets a turn. */
static void pack(struct event_set *set, uint64_t loose)
{
    int open_group = -1;
    for (uint64_t left = loose; left;) {
        int index = __builtin_ctzll(left);
        left &= ~events_grouped_with(set, left, index);
        if (open_group < 0 || !merge(set, loose, open_group, index))
            open_group = index;
    }
}

/* Groups that the user typed stay as they are, if they run. Returns the events of all others. */
static uint64_t keep_typed_groups(const struct event_set *set, uint64_t events)
{
    uint64_t others = 0;
    while (events) {
        int index = __builtin_ctzll(events);
        uint64_t members = events_grouped_with(set, events, index);
        events &= ~members;
        if (!set->events[index].typed_group || !can_run(set, members))
            others |= members;
    }
    return others;
}

void probe_set(struct event_set *set)
{
    uint64_t loose = keep_typed_groups(set, events_on_pmus(set, false));
    for (uint64_t left = loose; left;) {
        int index = take_event_bit(&left);
        set->events[index].group = (uint8_t)index;
        try_alone(set, index);
    }
    uint64_t hardware = events_on_pmus(set, true);
    if (hardware && probe_pmu_is_dead()) {
        while (hardware)
            event_lack(&set->events[take_event_bit(&hardware)], CAUSE_DEAD_PMU);
        return;
    }
    if (HAS_RISCV_QUIRKS)
        meet_riscv_quirks(set, hardware);

    loose &= events_on_pmus(set, true);
    for (uint64_t left = loose; left;) {
        int index = take_event_bit(&left);
        if (event_stands_alone(&set->events[index]))
            loose &= ~EVENT_BIT(index);
    }
    merge_ratios(set, loose);
    /* On a hybrid CPU only the core type that runs this thread can show that a group has room. */
    if (set->core_types <= 1)
        pack(set, loose);
}
