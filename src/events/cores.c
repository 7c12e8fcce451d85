#include "events/cores.h"

#include "events/resolve.h"

_Static_assert((int)CORE_TYPES_MAX == EVENT_PARTS_MAX, "an event has a part for each core type");

enum {
    PMU_TYPE_SHIFT = 32, /* where a generic config names its PMU */
    ARM_CODE_MASK = 0xffff,
    ARM_SECOND_RANGE = 0x4000,
    ARM_RANGE_SIZE = 0x40,
    ARM_L1D_REFILL = 0x03,
    ARM_L1D_ACCESS = 0x04,
    ARM_INSTRUCTIONS = 0x08,
    ARM_MISPREDICTED = 0x10,
    ARM_CYCLES = 0x11,
    ARM_FRONTEND_STALL = 0x23,
    ARM_BACKEND_STALL = 0x24,
};

/* An Arm PMU opens any code, but says which of the two common ranges it implements. */
struct arm_listing {
    const struct pmu *pmu;
    uint64_t ranges[2];
};

/* The codes of those ranges for which every kernel since 5.10 has a name to list. */
static const uint64_t arm_named_codes[2] = {UINT64_C(0xffffffffbffffffe), 0x7f};

bool pmu_is_arm(const struct pmu *pmu)
{
    return after_prefix(pmu->name, "armv8") || after_prefix(pmu->name, "armv9");
}

bool arm_code_is_common(uint64_t code)
{
    return (code & ARM_CODE_MASK & ~(uint64_t)ARM_SECOND_RANGE) < ARM_RANGE_SIZE;
}

static bool ranges_hold(const uint64_t ranges[2], uint64_t code)
{
    return arm_code_is_common(code) &&
           ranges[code >= ARM_SECOND_RANGE] >> code % ARM_RANGE_SIZE & 1;
}

static bool note_listed(const char *name, void *context)
{
    struct arm_listing *listing = context;
    char terms[32];
    uint64_t code;
    pmu_read(listing->pmu, terms, sizeof terms, "events/%s", name);
    const char *at = after_prefix(terms, "event=");
    if (at && scan_number(&at, &code) && arm_code_is_common(code))
        listing->ranges[code >= ARM_SECOND_RANGE] |= UINT64_C(1) << code % ARM_RANGE_SIZE;
    return true;
}

static bool arm_implements(struct arm_listing *listing, uint64_t code)
{
    if (!listing->ranges[0] && pmu_visit(listing->pmu, "events", note_listed, listing) < 0)
        return true;
    if (ranges_hold(listing->ranges, code))
        return true;
    /* Every core in silicon counts these. A PMU without them is emulated, and has no more than it
     * lists. */
    bool is_silicon = ranges_hold(listing->ranges, ARM_L1D_REFILL) ||
                      ranges_hold(listing->ranges, ARM_L1D_ACCESS) ||
                      ranges_hold(listing->ranges, ARM_MISPREDICTED);
    return is_silicon && !ranges_hold(arm_named_codes, code);
}

static bool is_generic(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* The architecture's code for a generic event, or 0. */
static uint64_t arm_code_of(uint32_t type, uint32_t config)
{
    static const uint8_t hardware[] = {0x11, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24};
    static const uint8_t cache_reads[][2] = {{0x04, 0x03}, {0x14, 0x01}, {0x36, 0x37},
                                             {0x25, 0x05}, {0x26, 0x02}, {0x12, 0x10}};
    if (type == PERF_TYPE_HARDWARE)
        return config < COUNT_OF(hardware) ? hardware[config] : 0;
    uint32_t cache_and_operation = config & 0xffff;
    return cache_and_operation < COUNT_OF(cache_reads)
               ? cache_reads[cache_and_operation][config >> 16 != 0]
               : 0;
}

bool arm_translate_generic(struct perf_event_attr *attr, const char *sysfs)
{
    uint64_t type = attr->config >> PMU_TYPE_SHIFT;
    uint64_t code = arm_code_of(attr->type, (uint32_t)attr->config);
    if (!is_generic(attr) || !type || !code)
        return false;
    struct core_pmus cores;
    core_pmus_find(&cores, sysfs);
    for (const struct pmu *pmu = cores.pmus; pmu < cores.pmus + cores.count; pmu++)
        if (pmu->type == type && pmu_is_arm(pmu) &&
            arm_implements(&(struct arm_listing){.pmu = pmu}, code)) {
            attr->type = pmu->type;
            attr->config = code;
            return true;
        }
    return false;
}

void attr_aim_at_core(struct perf_event_attr *attr, const struct pmu *core)
{
    if (is_generic(attr))
        attr->config = (uint32_t)attr->config | (uint64_t)core->type << PMU_TYPE_SHIFT;
    else
        attr->type = core->type;
}

void event_time_other_cores(struct event_set *set, struct event *event,
                            const struct core_pmus *cores)
{
    for (int core = 0; core < cores->count; core++) {
        if (event_part_on_core(event, core) >= 0)
            continue;
        struct perf_event_attr timer = {.type = PERF_TYPE_HARDWARE,
                                        .config = PERF_COUNT_HW_CPU_CYCLES};
        attr_aim_at_core(&timer, &cores->pmus[core]);
        event->timer_parts |= (uint8_t)(1 << event->part_count);
        event_add_part(set, event, core, timer);
    }
}

int event_part_on_core(const struct event *event, int core)
{
    for (int part = 0; part < event->part_count; part++)
        if (event->part_cores[part] == core)
            return part;
    return -1;
}

void event_drop_part(struct event *event, int part)
{
    unsigned below = event->timer_parts & ((1U << part) - 1);
    event->timer_parts = (uint8_t)(below | (unsigned)event->timer_parts >> (part + 1) << part);
    event->part_count--;
    for (; part < event->part_count; part++) {
        event->parts[part] = event->parts[part + 1];
        event->part_cores[part] = event->part_cores[part + 1];
    }
}

static void spread(struct event_set *set, struct event *event, const struct core_pmus *cores)
{
    for (int core = 1; core < cores->count; core++)
        event_add_part(set, event, core, event->parts[0]);
    for (int core = 0; core < cores->count; core++)
        attr_aim_at_core(&event->parts[core], &cores->pmus[core]);
}

/* The kernel checks generic events itself. */
static void fit_to_arm(struct event *event, int part, struct arm_listing *listing)
{
    if (is_generic(&event->parts[part]))
        return;
    uint64_t code = event->parts[part].config & ARM_CODE_MASK;
    if (arm_implements(listing, code))
        event->never_idle |= event_counts_user_mode(event) && !event->timer_parts &&
                             (code == ARM_CYCLES || code == ARM_INSTRUCTIONS ||
                              code == ARM_FRONTEND_STALL || code == ARM_BACKEND_STALL);
    else if (event_counting_parts(event) > 1)
        event_drop_part(event, part);
    else
        event_lack(event, CAUSE_NOT_LISTED);
}

bool events_fit_to(struct event_set *set, const struct core_pmus *cores)
{
    struct event *end = set->events + set->count;
    bool changed = cores->count > 1;
    set->fitted = true;
    set->core_types = cores->count;
    for (struct event *event = set->events; event < end; event++) {
        if (event->any_core && cores->count > 1)
            spread(set, event, cores);
        event->any_core = false;
    }
    for (int core = 0; core < cores->count; core++) {
        struct arm_listing listing = {.pmu = &cores->pmus[core]};
        if (!pmu_is_arm(listing.pmu))
            continue;
        changed = true;
        struct perf_event_attr user_read = {0};
        pmu_set_term(listing.pmu, &user_read, span_of("rdpmc"), 1);
        for (struct event *event = set->events; event < end; event++) {
            int part = event->hardware ? event_part_on_core(event, core) : -1;
            if (part >= 0) {
                event->user_read_bit = user_read.config1;
                fit_to_arm(event, part, &listing);
            }
        }
    }
    return changed;
}

bool events_fit_cores(struct event_set *set)
{
    if (set->fitted)
        return false;
    struct core_pmus cores;
    core_pmus_find(&cores, set->sysfs);
    return events_fit_to(set, &cores);
}
