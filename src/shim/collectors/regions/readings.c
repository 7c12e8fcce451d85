/* readings.c: taking a thread's readings, and what they say of each event. */
#include <string.h>

#include "perf/counter_open.h"
#include "shim/collectors/regions/state.h"
#include "shim/core/flush.h"

static void take_twins(struct thread_regions *regions, uint64_t *reading)
{
    struct usage usage = {0};
    unsigned needed = tally_usage_needed(&shim.events, regions->thread->counters->faults);
    thread_read_usage(regions->thread, &usage, needed);
    if (needed & ~usage.known)
        regions->twins_unread = true;
    uint64_t *slot = reading + regions->reader->width;
    *slot++ = usage.cpu_ns;
    for (uint64_t left = regions->twins; left;)
        *slot++ = twin_value(shim.events.events[take_event_bit(&left)].twin, &usage);
}

static void look_for_stops(struct thread_regions *regions)
{
    if (!shim_lock())
        return;
    counters_examine_own(regions->thread->counters, &shim.events);
    shim_unlock();
}

/* A stop that ends soon afterwards would otherwise leave no trace but this region's 0. */
static void follow_up_standstill(struct thread_regions *regions)
{
    bool is_news = false;
    while (regions->reader->still)
        is_news |= !regions->thread->counters->faults[take_event_bit(&regions->reader->still)];
    if (is_news)
        look_for_stops(regions);
}

void regions_take(struct thread_regions *regions, uint64_t events, unsigned how)
{
    bool with_twins = events & regions->twins;
    if (with_twins && how & READ_BACKWARDS)
        take_twins(regions, regions->now);
    struct user_reader *reader = regions->reader;
    if (start_reading(regions))
        how |= READ_OWN;
    else /* the pause must not wait for system calls */
        set_activity(regions, ACTIVITY_OTHER);
    bool whole = user_reader_take(reader, events, how, regions->now);
    set_activity(regions, ACTIVITY_OTHER);
    if (with_twins && !(how & READ_BACKWARDS))
        take_twins(regions, regions->now);
    if (!whole)
        regions_note_open(regions, NOTE_FD_CLOSED);
    if (reader->still)
        follow_up_standstill(regions);
    bool only_hardware = regions->events != ALL_EVENTS ||
                         (reader->width == reader->hardware_width && !regions->twins);
    regions->quick_pages = only_hardware ? user_reader_quick_pages(reader) : NULL;
}

void regions_take_for_flush(struct thread_regions *regions)
{
    user_reader_take(regions->reader, regions->events, 0, regions->flush_now);
    if (regions->events & regions->twins)
        take_twins(regions, regions->flush_now);
}

/* The kernel's accounting goes on through a pause. */
static struct cell twin_cell(const struct thread_regions *regions, const uint64_t *sum, int event,
                             uint32_t history, uint32_t *notes)
{
    if (history & NOTE_PAUSED || regions->twins_unread) {
        *notes |= regions->twins_unread ? NOTE_NO_PROC : 0;
        return (struct cell){0};
    }
    const uint64_t *slots = sum + regions->reader->width;
    uint64_t cpu_ns = MAX_OF(slot_value(*slots), 1);
    uint64_t value =
        slot_value(slots[1 + __builtin_popcountll(regions->twins & (EVENT_BIT(event) - 1))]);
    *notes |= twin_is_only_source(shim.events.events[event].twin) ? 0 : NOTE_FROM_RUSAGE;
    return (struct cell){.measured = true, .value = value, .raw = {value, cpu_ns, cpu_ns}};
}

static bool has_counter(const struct user_reader *reader, int event)
{
    for (int i = 0; i < reader->group_count; i++)
        if (reader->groups[i].events & EVENT_BIT(event))
            return true;
    return false;
}

static int counted_as(int event)
{
    const struct event *info = &shim.events.events[event];
    return info->repeats && !info->from_twin ? info->repeats - 1 : event;
}

struct cell regions_cell(const struct thread_regions *regions, uint64_t events_read,
                         const uint64_t *sum, int event, uint32_t history, uint32_t *notes)
{
    const struct user_reader *reader = regions->reader;
    const struct event *info = &shim.events.events[event];
    enum event_fault fault = regions->thread->counters->faults[event];
    int source = counted_as(event);
    bool is_lost = fault == FAULT_DESCRIPTOR_LOST && has_counter(reader, source);
    if (!info->from_twin && fault && !is_lost) {
        bool never_opened = fault == FAULT_DESCRIPTOR_LOST;
        *notes |= never_opened ? NOTE_LATE_START : note_of_fault(fault);
    } else if (!(events_read & EVENT_BIT(source))) {
        *notes |= NOTE_NOT_READ;
    } else if (history & NOTE_ONLY_TIMED) {
        *notes |= NOTE_ONLY_TIMED;
    } else if (info->from_twin) {
        return twin_cell(regions, sum, event, history, notes);
    } else if (history & NOTE_FD_CLOSED && user_reader_lost(reader) & EVENT_BIT(source)) {
        *notes |= info->parts->pinned && !is_lost ? NOTE_NEVER_RAN : NOTE_FD_CLOSED;
    } else {
        struct count count = user_reader_count(reader, sum, source);
        if (count.enabled_ns == 0 && !(history & NOTE_PAUSED)) /* shorter than the clock's tick */
            count.enabled_ns = count.running_ns = count.value != 0;
        if (count.enabled_ns || !(history & NOTE_PAUSED))
            return cell_of_delta(info, &count, notes);
    }
    return (struct cell){0};
}

/* As cells_drop_stuck_zeros, on the totals in now. */
static bool is_stuck(const struct thread_regions *regions, int event)
{
    if (!shim.events.events[event].hardware ||
        user_reader_count(regions->reader, regions->now, counted_as(event)).value)
        return false;
    for (int i = 0; i < shim.events.count; i++) {
        struct count total = user_reader_count(regions->reader, regions->now, i);
        if (shim.events.events[i].never_idle && total.running_ns && !total.value)
            return true;
    }
    return false;
}

static int fill_counts(const struct thread_regions *regions, uint64_t events_read, uint32_t history,
                       struct pcshim_count *counts, int max)
{
    int filled = MIN_OF(max, shim.events.count);
    for (int i = 0; i < filled; i++) {
        const struct event *event = &shim.events.events[i];
        uint32_t notes = 0;
        struct cell cell = regions_cell(regions, events_read, regions->sum, i, history, &notes);
        struct count raw = cell.raw;
        if (!cell.measured || (raw.value == 0 && is_stuck(regions, i)))
            raw = (struct count){.enabled_ns = raw.enabled_ns};
        else if (event->scale.mantissa)
            raw.value = scale_apply(raw.value, event->scale, 0);
        counts[i] = (struct pcshim_count){event->name, raw.value, raw.enabled_ns, raw.running_ns};
    }
    return filled;
}

int regions_read_thread(struct pcshim_count *counts, int max)
{
    if (max < 0 || (max && !counts))
        return -EINVAL;
    int result;
    struct thread_regions *regions = regions_enter(&result);
    if (!regions)
        return result;
    uint64_t events = max < EVENTS_MAX ? EVENT_BIT(max) - 1 : ALL_EVENTS;
    regions_take(regions, events, 0);
    if (user_reader_was_idle(regions->reader, events, regions->now))
        look_for_stops(regions);
    for (size_t i = 0; i < regions->slots; i++)
        regions->sum[i] = regions->now[i] - regions->zero[i];
    uint32_t history = NOTE_FD_CLOSED | (regions->paused_since_zero ? NOTE_PAUSED : 0);
    return regions_leave(regions, fill_counts(regions, events, history, counts, max));
}

int regions_reset_thread(void)
{
    int result;
    struct thread_regions *regions = regions_enter(&result);
    if (!regions)
        return result;
    regions->paused_since_zero = false; /* if it is paused now, the next call will see that */
    regions_take(regions, ALL_EVENTS, READ_BACKWARDS);
    memcpy(regions->zero, regions->now, regions->slots * sizeof *regions->now);
    return regions_leave(regions, 0);
}

static uint64_t finished_calls(const struct thread_regions *regions, const struct region *region)
{
    uint64_t open_calls = region->turns % 2;
    for (const struct open_region *open = regions->top; open > regions->open; open--)
        open_calls += open->region == region ? open->recursions : 0;
    return growth(open_calls, region->calls);
}

int regions_read(const char *name, struct pcshim_total *total, struct pcshim_count *counts, int max)
{
    int result = !total || max < 0 || (max && !counts) ? -EINVAL : tree_check_name(name);
    struct thread_regions *regions = result ? NULL : regions_enter(&result);
    if (!regions)
        return result;
    if (user_reader_was_idle(regions->reader, regions->events, regions->now))
        look_for_stops(regions);
    uint64_t calls = 0;
    uint32_t history = 0;
    bool found = false;
    memset(regions->sum, 0, regions->slots * sizeof *regions->sum);
    for (const struct region *region = regions->table; region; region = region->hh.next) {
        if (!region_is_named(region, name))
            continue;
        found = true;
        history |= region_history(region);
        calls += growth(region->calls_reported, finished_calls(regions, region));
        for (size_t i = 0; i < 2 * regions->pairs; i++)
            regions->sum[i] += growth(region->reported[i], slot_value(region->closed[i]));
    }
    *total = (struct pcshim_total){calls, regions->sum[SLOT_WALL]};
    return regions_leave(
        regions, found ? fill_counts(regions, regions->events, history, counts, max) : -ENOENT);
}

int regions_reset(const char *name)
{
    int result = tree_check_name(name);
    struct thread_regions *regions = result ? NULL : regions_enter(&result);
    if (!regions)
        return result;
    if (!shim_lock())
        return regions_leave(regions, 0);
    result = -ENOENT;
    for (struct region *region = regions->table; region; region = region->hh.next) {
        if (!region_is_named(region, name))
            continue;
        result = 0;
        region->calls_reported = MAX_OF(region->calls_reported, finished_calls(regions, region));
        for (size_t i = 0; i < 2 * regions->pairs; i++)
            region->reported[i] = MAX_OF(region->reported[i], slot_value(region->closed[i]));
        if (region->turns % 2 == 0)
            region->notes = 0;
    }
    shim_unlock();
    return regions_leave(regions, result);
}
