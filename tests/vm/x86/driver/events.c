/* events.c: what opens and what is refused, with the errors of the real drivers. */
#include <linux/module.h>
#include <linux/slab.h>

#include "stand_in.h"

#define CODE_BITS 0xfff84ffffULL /* event select, unit mask, edge, invert and counter mask */
#define FILTER_BITS 0xff840000ULL

enum { SLOTS_CODE = 0x0400, FIRST_METRIC_MASK = 0x80 };

/* For tests to read and to reset, in /sys/module/stand_in/parameters. */
static atomic_t opens, first_opens, open_now;
module_param_named(opens, opens.counter, int, 0644);
module_param_named(first_opens, first_opens.counter, int, 0644);
module_param_named(open_now, open_now.counter, int, 0444);

static const struct {
    const char *name, *in_sysfs;
} generic_events[PERF_COUNT_HW_MAX] = {
    {"cycles", "cpu-cycles"},
    {"instructions"},
    {"cache-references"},
    {"cache-misses"},
    {"branches", "branch-instructions"},
    {"branch-misses"},
    {"bus-cycles"},
    {"stalled-cycles-frontend"},
    {"stalled-cycles-backend"},
    {"ref-cycles"},
};

const char *generic_sysfs_name(const char *name)
{
    for (int i = 0; i < ARRAY_SIZE(generic_events); i++)
        if (!strcmp(name, generic_events[i].name))
            return generic_events[i].in_sysfs ?: name;
    return NULL;
}

/* perf's name for a generic event. False if the config is out of range. */
static bool name_generic(const struct perf_event_attr *attr, char name[NAME_SIZE])
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const endings[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    if (attr->type == PERF_TYPE_HARDWARE)
        return attr->config < ARRAY_SIZE(generic_events) &&
               strscpy(name, generic_events[attr->config].name, NAME_SIZE) > 0;
    u8 cache = attr->config, operation = attr->config >> 8, result = attr->config >> 16;
    if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(endings) || result > 1)
        return false;
    snprintf(name, NAME_SIZE, "%s-%s", caches[cache], endings[operation][result]);
    return true;
}

static int find_generic(const struct core_type *type, struct counted *counted)
{
    char name[NAME_SIZE];
    if (!name_generic(&counted->event->attr, name))
        return -EINVAL;
    for (int i = type->event_count - 1; i >= 0; i--)
        if (!strcmp(type->events[i].name, name)) {
            counted->code = type->events[i].code;
            counted->per_us = type->events[i].per_us;
            return 0;
        }
    return -ENOENT;
}

/* Silicon takes any code, so one that has no line counts too. */
static u32 rate_of_code(const struct core_type *type, u64 code)
{
    for (int i = type->event_count - 1; i >= 0; i--)
        if (type->events[i].code == code)
            return type->events[i].per_us;
    return code & 0xff ? 101 + code % 97 : 0;
}

/* Which of Intel's top-down metrics the code is, or -1. */
static int metric_of(const struct core_type *type, u64 code)
{
    int metric = (int)(code >> 8 & 0xff) - FIRST_METRIC_MASK;
    return !(code & 0xff) && metric >= 0 && metric < type->metrics ? metric : -1;
}

static void find_counters(const struct core_type *type, struct counted *counted)
{
    counted->allowed = BIT_ULL(type->general) - 1;
    for (const struct limit *limit = type->limits; limit < type->limits + type->limit_count;
         limit++) {
        u32 code = counted->code & (limit->first > 0xff ? 0xffff : 0xff);
        if (code >= limit->first && code <= limit->last) {
            counted->allowed = limit->counters;
            counted->paired = limit->paired;
        }
    }
    /* An event select of 0 is no real code: it names a fixed counter or a metric. */
    for (int i = 0; i < type->fixed; i++)
        if (counted->code == type->fixed_codes[i])
            counted->allowed =
                BIT_ULL(FIRST_FIXED + i) | (counted->code & 0xff ? counted->allowed : 0);
    int metric = metric_of(type, counted->code);
    if (metric >= 0)
        counted->allowed = BIT_ULL(FIRST_METRIC + metric);
}

static bool is_ours(const struct perf_event *event)
{
    return event->pmu->event_init == event_init;
}

static int check_top_down(const struct core_type *type, struct perf_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    struct perf_event *leader = event->group_leader;
    bool is_metric = metric_of(type, attr->config) >= 0;
    if (!type->metrics || !(is_metric || (attr->config & 0xffff) == SLOTS_CODE))
        return 0;
    if (attr->config1 || attr->config2 || attr->config & FILTER_BITS)
        return -EINVAL;
    if (!is_metric)
        return 0;
    if ((leader->attr.config & 0xffff) != SLOTS_CODE || is_sampling_event(event) ||
        is_sampling_event(leader))
        return -EINVAL;
    event->event_caps |= PERF_EV_CAP_SIBLING;
    return 0;
}

/* A group must fit an empty PMU: the watchdog's counter is not thought of. As in Linux 6.1, members
 * that are disabled do not count, and only the earlier members must be of one core type. */
static int check_group(struct perf_event *event)
{
    struct perf_event *leader = event->group_leader, *sibling;
    struct counted *members[EVENTS_AT_ONCE_MAX];
    int counters[EVENTS_AT_ONCE_MAX], count = 0;
    if (leader == event)
        return 0;
    struct pmu *pmu = is_ours(leader) ? leader->pmu : NULL;
    if (pmu)
        members[count++] = counted_of(leader);
    for_each_sibling_event(sibling, leader) {
        if (!is_ours(sibling))
            continue;
        pmu = pmu ?: sibling->pmu;
        if (pmu != sibling->pmu || count == EVENTS_AT_ONCE_MAX - 1)
            return -EINVAL;
        if (sibling->state > PERF_EVENT_STATE_OFF)
            members[count++] = counted_of(sibling);
    }
    members[count++] = counted_of(event);
    return counters_assign(members, count, counters) ? 0 : -EINVAL;
}

static int configure(const struct core_type *type, struct counted *counted)
{
    struct perf_event *event = counted->event;
    const struct perf_event_attr *attr = &event->attr;
    if (attr->precise_ip > type->precise || has_branch_stack(event))
        return -EOPNOTSUPP;
    if (attr->precise_ip && !is_sampling_event(event))
        return -EINVAL;
    int error;
    if (attr->type == type->pmu.type) {
        counted->code = attr->config & CODE_BITS;
        counted->per_us = rate_of_code(type, counted->code);
        error = check_top_down(type, event);
    } else {
        error = find_generic(type, counted);
    }
    if (error)
        return error;
    if (attr->exclude_user) /* all time passes for user mode */
        counted->per_us = 0;
    if (rdpmc_allowed)
        event->hw.flags |= PERF_EVENT_FLAG_USER_READ_CNT;
    find_counters(type, counted);
    return check_group(event);
}

static void event_destroy(struct perf_event *event)
{
    hrtimer_cancel(&counted_of(event)->overflow);
    kfree(counted_of(event));
    atomic_dec(&open_now);
}

int event_init(struct perf_event *event)
{
    const struct core_type *type = core_type_of(event);
    u32 asked = event->attr.type;
    if (asked != type->pmu.type && asked != PERF_TYPE_HARDWARE && asked != PERF_TYPE_HW_CACHE)
        return -ENOENT;
    if (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &type->cpus))
        return -ENOENT;
    struct counted *counted = kzalloc(sizeof *counted, GFP_KERNEL);
    if (!counted)
        return -ENOMEM;
    atomic_inc(&opens);
    if (atomic_inc_return(&open_now) == 1)
        atomic_inc(&first_opens);
    event->pmu_private = counted;
    counted->event = event;
    counted_init(counted);
    int error = configure(type, counted);
    if (error)
        event_destroy(event);
    else
        event->destroy = event_destroy;
    return error;
}
