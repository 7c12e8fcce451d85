/* cost.c: what regions cost their thread, and which of them cost too much. */
#include "shim/collectors/regions/state.h"

enum {
    ENTRIES_JUDGED = 500,
    FREQUENT_PERCENT = 1, /* of the time that those entries spanned */
    COSTLY_PERCENT = 2,
};

/* A reading that took longer has lost its CPU on the way. */
#define LONGEST_READING_NS (50 * NS_PER_US)

/* A smaller cost gets no note: starting the shim costs more. */
#define NOTICEABLE_NS (2 * NS_PER_MS)

static uint64_t process_cost_ns; /* under the lock */

void cost_forget(void)
{
    process_cost_ns = 0;
}

static uint64_t mean_reading_ns(const struct cost *cost)
{
    return cost->sampled_ns / MAX_OF(cost->samples, 1);
}

void cost_leave_out_reading(struct thread_regions *regions)
{
    uint64_t after_ns = true_wall_ns(regions->reader);
    regions->cost.samples++;
    regions->cost.sampled_ns +=
        MIN_OF(growth(regions->now[SLOT_WALL], after_ns), LONGEST_READING_NS);
    regions->now[SLOT_WALL] = after_ns;
}

static bool reads_by_system_call(const struct thread_regions *regions)
{
    const struct user_reader *reader = regions->reader;
    for (int i = 0; i < reader->group_count; i++) {
        const struct user_group *group = &reader->groups[i];
        if (group->events & regions->events &&
            (group->trust != PAGES_TRUSTED || !group->pages[0]->index))
            return true;
    }
    return regions->events & regions->twins;
}

void cost_judge_entry(const struct thread_regions *regions, struct region *region)
{
    if (region->turns / 2 % ENTRIES_JUDGED || !shim.events.is_default || region->only_timed)
        return;
    uint64_t span_ns = growth(region->judged_ns, regions->now[SLOT_WALL]);
    uint64_t cost_ns = 2 * mean_reading_ns(&regions->cost) * ENTRIES_JUDGED;
    region->judged_ns = regions->now[SLOT_WALL];
    region->only_timed = region->turns && 100 * cost_ns > FREQUENT_PERCENT * span_ns &&
                         reads_by_system_call(regions);
}

/* Estimates what a quick begin or end costs, since those cannot afford to time themselves. Only the
 * caller's own registers can be read, and the lock keeps a pause from stopping them. One reading of
 * the clock stands in for the bookkeeping. */
static uint64_t quick_mark_ns(void)
{
    enum { TRIES = 3, MARKS = 8 };
    const struct thread_regions *own = own_regions;
    bool has_registers = own && own->quick_pages && own->pauses_seen == regions_pauses;
    uint64_t least_ns = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint64_t start_ns = user_clock_ns(), end_ns = start_ns;
        for (int mark = 0; mark < MARKS; mark++) {
            if (has_registers)
                pages_read_group(own->quick_pages, false, own->flush_sum,
                                 own->flush_sum + SLOT_FIRST_GROUP);
            end_ns = user_clock_ns();
        }
        least_ns = MIN_OF(least_ns, end_ns - start_ns);
    }
    return least_ns / MARKS;
}

/* One mark ends a phase and begins the next. */
static uint64_t count_marks(const struct thread_regions *regions)
{
    uint64_t marks = 0;
    for (const struct region *region = regions->table; region; region = region->hh.next)
        marks += region->parent == regions->phase_root ? region->turns / 2 : region->turns;
    return marks;
}

static bool is_much_of_life(uint64_t cost_ns, uint64_t start_ns, uint64_t now_ns)
{
    return 100 * cost_ns > COSTLY_PERCENT * growth(start_ns, now_ns);
}

/* The cost must matter to the whole process too, or one brief thread could flag a long run. */
uint32_t cost_note(struct thread_regions *regions)
{
    struct cost *cost = &regions->cost;
    uint64_t quick_marks = growth(cost->readings, count_marks(regions));
    uint64_t cost_ns = cost->readings * mean_reading_ns(cost) +
                       (quick_marks > ENTRIES_JUDGED ? quick_marks * quick_mark_ns() : 0);
    process_cost_ns += growth(cost->reported_ns, cost_ns);
    cost->reported_ns = MAX_OF(cost->reported_ns, cost_ns);
    if (process_cost_ns < NOTICEABLE_NS)
        return 0;
    uint64_t now_ns = shim_now_ns(), born_ns = MAX_OF(regions->thread->created_ns, shim.started_ns);
    bool is_costly = is_much_of_life(cost_ns, born_ns, now_ns) &&
                     is_much_of_life(process_cost_ns, shim.started_ns, now_ns);
    return is_costly ? NOTE_REGION_COST : 0;
}
