#include "perf/counter_probe.h"

#include <sys/ioctl.h>

#include "events/cores.h"
#include "events/metrics.h"
#include "perf/counter_group.h"
#include "perf/counter_open.h"

/* Long enough for several of the ticks at which the kernel rotates a thread's groups. */
#define PATIENCE_NS (30 * NS_PER_MS)

/* The kernel fills a PMU with the CPU's pinned events, such as the NMI watchdog's; the thread's
 * pinned ones; the CPU's others, such as those of `perf stat -a`; and last the thread's others.
 * Events take turns only within one of these classes. What a pinned trial displaces stays off for
 * up to a tick, and plain trials would take that for room, so they come first. */
enum trial_kind { TRY_NOTHING, TRY_PLAIN, TRY_PINNED };

/* What a trial returns, beside 0 and the errno of an opening. */
enum { NO_ROOM = ENOSPC, NOT_RUNNING = EAGAIN };

int pmu_hold(void)
{
    struct perf_event_attr attr = {.size = sizeof attr, .disabled = 1, .exclude_kernel = 1};
    return sys_perf_open(&attr, 0, -1);
}

/* As on RISC-V without Sscofpmf. */
static bool lacks_mode_filter(void)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1};
    int error = perf_open_error(&attr);
    return error == EINVAL || error == EOPNOTSUPP;
}

struct descriptors {
    int count;
    int fds[EVENTS_MAX + 1];
};

static void close_down_to(struct descriptors *open, int count)
{
    while (open->count > count)
        sys_close(open->fds[--open->count]);
}

static int look(int leader_fd, uint64_t patience_ns)
{
    struct group_reading reading;
    do {
        if (sys_read(leader_fd, &reading, sizeof reading) <= 0)
            return NO_ROOM;
    } while (!reading.running_ns && reading.enabled_ns && reading.enabled_ns < patience_ns);
    return reading.running_ns ? 0 : NOT_RUNNING;
}

/* Adds the events' parts for one core type to open, as a group. It can run only if the calling
 * thread is on that type. */
static int start_group(struct descriptors *open, const struct event_set *set, uint64_t events,
                       int core, enum trial_kind kind)
{
    struct group_members members;
    group_members_find(&members, set, events, core);
    if (members.count == 0 || open->count + members.count > (int)COUNT_OF(open->fds))
        return NOT_RUNNING;
    const int *leader_fd = &open->fds[open->count];
    for (int i = 0; i < members.count; i++) {
        struct perf_event_attr attr;
        if (!group_member_attr(&attr, &members, i, set, set->user_only))
            return EINVAL;
        attr.disabled = i == 0;
        attr.pinned = i == 0 && (attr.pinned || kind == TRY_PINNED);
        attr.exclusive &= i == 0;
        int fd = sys_perf_open(&attr, 0, i ? *leader_fd : -1);
        if (fd < 0)
            return -fd;
        open->fds[open->count++] = fd;
    }
    sys_call(SYS_ioctl, *leader_fd, PERF_EVENT_IOC_ENABLE, 0);
    return look(*leader_fd, 0);
}

static int try_on_core(const struct event_set *set, uint64_t events, int core, enum trial_kind kind)
{
    struct descriptors open = {0};
    int error = start_group(&open, set, events, core, kind);
    close_down_to(&open, 0);
    return error;
}

/* Whether the group opens on every core type, and runs on one. */
static bool can_run(const struct event_set *set, uint64_t members, enum trial_kind kind)
{
    if (kind == TRY_NOTHING)
        return true;
    bool ran = false;
    for (int core = 0; core < MAX_OF(set->core_types, 1); core++) {
        int error = try_on_core(set, members, core, kind);
        if (error && error != NOT_RUNNING)
            return false;
        ran |= !error;
    }
    return ran;
}

/* 0, or why the event will never count. On RISC-V one that the firmware lacks opens, and finds no
 * room. Elsewhere such a one may find some later, and is empty until then. */
static int error_alone(const struct event_set *set, int index, int core)
{
    int error = try_on_core(set, EVENT_BIT(index), core, HAS_RISCV_QUIRKS ? TRY_PINNED : TRY_PLAIN);
    return error == NOT_RUNNING || (error == NO_ROOM && !HAS_RISCV_QUIRKS) ? 0 : error;
}

/* Tries one part alone, and then the encodings that PMUs with fewer features want instead. */
static int try_part(struct event_set *set, int index, int part)
{
    struct event *event = &set->events[index];
    struct perf_event_attr *attr = &event->parts[part];
    int core = event->part_cores[part];
    arm_translate_generic(attr, set->sysfs);
    int error = error_alone(set, index, core);
    if (error != EINVAL && error != EOPNOTSUPP)
        return error;

    /* Apple's PMU insists on leaving out guests, and simple ones refuse to. */
    struct perf_event_attr typed = *attr;
    attr->exclude_guest = !attr->exclude_guest;
    if (!attr->exclude_host && error_alone(set, index, core) == 0)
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
        if (error != NO_ROOM && !fault_lasts(fault_of_error(error)))
            continue;
        if (event_counting_parts(event) > 1 || part >= event_counting_parts(event))
            event_drop_part(event, part);
        else if (error != NO_ROOM)
            event_fail(event, error);
        else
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

/* The events whose groups are pcshim's to choose, and how to try a choice. */
struct grouping {
    struct event_set *set;
    uint64_t loose;
    enum trial_kind kind;
};

static bool merge(struct grouping grouping, int a, int b)
{
    struct event_set *set = grouping.set;
    uint64_t members =
        events_grouped_with(set, grouping.loose, a) | events_grouped_with(set, grouping.loose, b);
    if (set->events[a].group == set->events[b].group || !can_run(set, members, grouping.kind))
        return false;
    put_in_group(set, members);
    return true;
}

/* There is only one counter for slots, so two groups that use it would take turns. */
static void merge_top_down(struct grouping grouping)
{
    int first = -1;
    for (uint64_t left = grouping.loose; left;) {
        int index = take_event_bit(&left);
        if (!event_uses_slots(&grouping.set->events[index]))
            continue;
        if (first < 0)
            first = index;
        merge(grouping, first, index);
    }
}

static void merge_with(struct grouping grouping, int index, uint64_t others)
{
    for (others &= grouping.loose; others;)
        merge(grouping, index, take_event_bit(&others));
}

/* The events that a formula names, with these modifiers. */
static uint64_t events_named_in(struct grouping grouping, const char *formula,
                                const char *modifiers)
{
    uint64_t found = 0;
    for (struct span name; metric_next_name(&formula, &name);)
        for (uint64_t left = grouping.loose; left;) {
            int index = take_event_bit(&left);
            const char *own = modifiers_after(name, grouping.set->events[index].name);
            if (own && span_is(span_of(own), modifiers))
                found |= EVENT_BIT(index);
        }
    return found;
}

/* So that the counts in a formula cover the same time. What the user asked for comes first. */
static void merge_formulas(struct grouping grouping)
{
    const struct event *events = grouping.set->events;
    for (uint64_t left = grouping.loose; left;) {
        int index = take_event_bit(&left);
        if (events[index].partner)
            merge_with(grouping, index, EVENT_BIT(events[index].partner - 1));
    }
    for (size_t metric = 0; metric < metric_count; metric++)
        for (uint64_t left = grouping.loose; left;) {
            int index = take_event_bit(&left);
            const char *modifiers = span_end(span_until(events[index].name, ":"));
            uint64_t named = events_named_in(grouping, metric_table[metric].formula, modifiers);
            if (named & EVENT_BIT(index))
                merge_with(grouping, index, named & left);
        }
}

/* The kernel rotates groups by one a tick, so the fewer there are, the sooner each gets a turn. */
static void pack(struct grouping grouping)
{
    int open_group = -1;
    for (uint64_t left = grouping.loose; left;) {
        int index = __builtin_ctzll(left);
        left &= ~events_grouped_with(grouping.set, left, index);
        if (open_group < 0 || !merge(grouping, open_group, index))
            open_group = index;
    }
}

static void merge_groups(struct grouping grouping)
{
    merge_top_down(grouping);
    merge_formulas(grouping);
    /* On a hybrid CPU only the core type that runs this thread can show that a group has room. */
    if (grouping.set->core_types <= 1)
        pack(grouping);
}

/* Groups that the user typed stay as they are, if they run. Returns the events of all others, each
 * of which is now alone. */
static uint64_t dissolve_groups(struct event_set *set, enum trial_kind kind)
{
    uint64_t others = 0;
    for (uint64_t left = events_on_pmus(set, false); left;) {
        int index = __builtin_ctzll(left);
        uint64_t members = events_grouped_with(set, left, index);
        left &= ~members;
        if (!set->events[index].typed_group || !can_run(set, members, kind))
            others |= members;
    }
    for (uint64_t left = others; left;)
        put_in_group(set, EVENT_BIT(take_event_bit(&left)));
    return others;
}

static uint64_t those_that_may_share(const struct event_set *set, uint64_t events)
{
    events &= events_on_pmus(set, true);
    for (uint64_t left = events; left;) {
        int index = take_event_bit(&left);
        if (event_stands_alone(&set->events[index]))
            events &= ~EVENT_BIT(index);
    }
    return events;
}

void guess_hybrid_groups(struct event_set *set)
{
    if (set->core_types > 1)
        merge_groups((struct grouping){
            set, those_that_may_share(set, dissolve_groups(set, TRY_NOTHING)), TRY_NOTHING});
}

enum crowd {
    CROWD_NONE,       /* the event runs, or pinning would not help */
    CROWD_OF_THREAD,  /* inherited events, which take turns with it. Pinning would starve them */
    CROWD_OF_MACHINE, /* these give way only to pinned ones */
};

static enum crowd crowd_before(const struct event_set *set, int index, int core)
{
    struct descriptors open = {0};
    enum crowd crowd = CROWD_NONE;
    if (start_group(&open, set, EVENT_BIT(index), core, TRY_PLAIN) == NOT_RUNNING && open.count &&
        try_on_core(set, EVENT_BIT(index), core, TRY_PINNED) == 0)
        crowd = look(open.fds[0], PATIENCE_NS) == 0 ? CROWD_OF_THREAD : CROWD_OF_MACHINE;
    close_down_to(&open, 0);
    return crowd;
}

/* Events that share a group have been seen to run. */
static enum crowd find_crowd(struct grouping grouping)
{
    enum crowd crowd = CROWD_NONE;
    for (uint64_t left = grouping.loose; left && !crowd;) {
        int index = take_event_bit(&left);
        if (events_grouped_with(grouping.set, grouping.loose, index) != EVENT_BIT(index))
            continue;
        for (int core = 0; core < MAX_OF(grouping.set->core_types, 1) && !crowd; core++)
            crowd = crowd_before(grouping.set, index, core);
    }
    return crowd;
}

static void pin_what_fits(struct event_set *set, uint64_t events)
{
    uint64_t pinned = 0;
    while (events) {
        uint64_t members = events_grouped_with(set, events, __builtin_ctzll(events));
        events &= ~members;
        if (can_run(set, pinned | members, TRY_PINNED))
            pinned |= members;
    }
    while (pinned) {
        struct event *event = &set->events[take_event_bit(&pinned)];
        for (int part = 0; part < event->part_count; part++)
            event->parts[part].pinned = 1;
    }
}

/* The others have to fit beside them. */
static void start_pinned_groups(struct descriptors *open, const struct event_set *set)
{
    for (uint64_t left = events_on_pmus(set, true); left;) {
        int index = __builtin_ctzll(left);
        uint64_t members = events_grouped_with(set, left, index);
        left &= ~members;
        for (int core = 0; set->events[index].parts->pinned && core < MAX_OF(set->core_types, 1);
             core++) {
            int count_before = open->count;
            if (start_group(open, set, members, core, TRY_PINNED) != 0)
                close_down_to(open, count_before);
        }
    }
}

bool probe_groups_run(const struct event_set *set, uint64_t events)
{
    struct descriptors pinned = {0};
    start_pinned_groups(&pinned, set);
    int core = 0, tries = 0;
    while (events && tries < set->core_types) {
        uint64_t members =
            events_grouped_with(set, events_on_pmus(set, false), __builtin_ctzll(events));
        if (try_on_core(set, members, core, TRY_PLAIN) == 0) {
            events &= ~members;
            tries = 0;
        } else {
            core = (core + 1) % set->core_types;
            tries++;
        }
    }
    close_down_to(&pinned, 0);
    return !events;
}

static void form_groups_that_run(struct event_set *set, uint64_t loose)
{
    struct descriptors pinned = {0};
    start_pinned_groups(&pinned, set);
    struct grouping grouping = {set, those_that_may_share(set, loose), TRY_PLAIN};
    merge_groups(grouping);
    enum crowd crowd = find_crowd(grouping);
    grouping.kind = TRY_PINNED;
    if (crowd)
        merge_groups(grouping);
    if (crowd == CROWD_OF_MACHINE)
        pin_what_fits(set, grouping.loose);
    close_down_to(&pinned, 0);
}

void probe_set(struct event_set *set)
{
    uint64_t loose = dissolve_groups(set, TRY_PLAIN);
    for (uint64_t left = loose; left;)
        try_alone(set, take_event_bit(&left));
    uint64_t hardware = events_on_pmus(set, true);
    if (HAS_RISCV_QUIRKS)
        meet_riscv_quirks(set, hardware);
    form_groups_that_run(set, loose);
    if (hardware && probe_pmu_is_dead())
        while (hardware)
            event_lack(&set->events[take_event_bit(&hardware)], CAUSE_DEAD_PMU);
}
