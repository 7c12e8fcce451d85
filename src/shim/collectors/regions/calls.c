/* calls.c: begins and ends. Each has a quick way for the usual case, and a general one. */
#include <string.h>

#include "shim/collectors/regions/state.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NOINLINE static __attribute__((noinline))

/* The first fence keeps these stores behind the last turn, and the second ahead of the next. */
ALWAYS_INLINE void turn(const struct thread_regions *regions, struct region *region, bool opens)
{
    const slot_pair *now = (const slot_pair *)regions->now;
    const slot_pair *from = (const slot_pair *)(opens ? region->closed : region->opened);
    slot_pair *to = (slot_pair *)(opens ? region->opened : region->closed);
    const slot_pair *end = now + regions->pairs;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    do
        *to++ = opens ? *from++ - *now++ : *from++ + *now++;
    while (now != end);
    __atomic_store_n(&region->turns, region->turns + 1, __ATOMIC_RELEASE);
}

/* The same for a region that is only timed. */
ALWAYS_INLINE void turn_time(struct region *region, uint64_t now_ns, bool opens)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (opens)
        region->opened[SLOT_WALL] = region->closed[SLOT_WALL] - now_ns;
    else
        region->closed[SLOT_WALL] = region->opened[SLOT_WALL] + now_ns;
    __atomic_store_n(&region->turns, region->turns + 1, __ATOMIC_RELEASE);
}

ALWAYS_INLINE bool take_quickly(const struct thread_regions *regions)
{
    uint64_t *now = regions->now;
    return pages_read_group(regions->quick_pages, false, now + SLOT_WALL, now + SLOT_FIRST_GROUP);
}

ALWAYS_INLINE void take_time(struct thread_regions *regions)
{
    regions->now[SLOT_WALL] = stopwatch_ns(&regions->stopwatch, regions->reader);
}

ALWAYS_INLINE void take_events(struct thread_regions *regions, unsigned how)
{
    regions->cost.readings++;
    regions_take(regions, regions->events, how);
}

ALWAYS_INLINE void push(struct thread_regions *regions, struct region *region)
{
    region->calls++;
    *++regions->top = (struct open_region){region, region, 0};
}

ALWAYS_INLINE struct region **cache_place(struct thread_regions *regions,
                                          const struct region *parent, const char *name)
{
    uint32_t mixed = (uint32_t)((uintptr_t)name ^ (uintptr_t)parent << 3) * 0x9e3779b1U;
    return &regions->cache[mixed / (UINT32_MAX / REGION_CACHE_SIZE + 1)];
}

ALWAYS_INLINE struct region *cached_child(struct thread_regions *regions,
                                          const struct region *parent, const char *name)
{
    struct region *region = *cache_place(regions, parent, name);
    return region->parent == parent && region_is_named(region, name) ? region : NULL;
}

static struct region *find_child(struct thread_regions *regions, struct region *parent,
                                 const char *name)
{
    struct region *region = tree_child(regions, parent, name, false);
    if (region)
        *cache_place(regions, parent, name) = region;
    return region;
}

static struct open_region *find_open(struct thread_regions *regions, const char *name)
{
    for (struct open_region *open = regions->top; open > regions->open; open--)
        if (region_is_named(open->region, name))
            return open;
    return NULL;
}

static int refuse(struct thread_regions *regions, uint32_t note, int error)
{
    if (error != -EINVAL)
        __atomic_fetch_or(&regions->thread->notes, note, __ATOMIC_RELAXED);
    return regions_leave(regions, error);
}

/* A name is open only once in a thread. So recursion costs no memory and counts nothing twice, and
 * a known child of the current path cannot be open. */
NOINLINE int begin_generally(const char *name)
{
    int result;
    struct thread_regions *regions = regions_enter(&result);
    if (!regions)
        return result;
    struct region *parent = regions->top->path;
    struct region *region = name ? cached_child(regions, parent, name) : NULL;
    if (!region) {
        result = tree_check_name(name);
        if (result < 0)
            return refuse(regions, NOTE_REGION_LIMIT, result);
        struct open_region *open = find_open(regions, name);
        if (open) {
            open->recursions++;
            open->region->calls++;
            return regions_leave(regions, 0);
        }
        region = find_child(regions, parent, name);
        if (!region)
            return refuse(regions, NOTE_REGION_LIMIT, -ENOSPC);
    }
    push(regions, region);
    if (region->only_timed) {
        take_time(regions);
    } else {
        take_events(regions, READ_BACKWARDS);
        cost_leave_out_reading(regions);
        cost_judge_entry(regions, region);
    }
    turn(regions, region, true);
    return regions_leave(regions, 0);
}

static void remove_open(struct thread_regions *regions, struct open_region *open)
{
    for (regions->top--; open <= regions->top; open++) {
        *open = open[1];
        open->path = tree_child(regions, open[-1].path, open->region->name, false);
    }
}

NOINLINE int end_generally(const char *name)
{
    int result;
    struct thread_regions *regions = regions_enter(&result);
    if (!regions)
        return result;
    struct open_region *open = name ? find_open(regions, name) : NULL;
    if (!open) {
        result = tree_check_name(name);
        return refuse(regions, NOTE_REGION_UNMATCHED, result ? result : -ENOENT);
    }
    if (open->recursions) {
        open->recursions--;
        return regions_leave(regions, 0);
    }
    if (open->region->only_timed)
        take_time(regions);
    else
        take_events(regions, 0);
    turn(regions, open->region, false);
    remove_open(regions, open);
    return regions_leave(regions, 0);
}

ALWAYS_INLINE bool may_be_quick(const struct thread_regions *regions, const char *name)
{
    return regions && name && regions->activity == ACTIVITY_NONE && *regions->same_process;
}

int regions_begin(const char *name)
{
    struct thread_regions *regions = own_regions;
    if (!LIKELY(may_be_quick(regions, name)))
        return begin_generally(name);
    if (LIKELY(start_reading(regions) && regions->quick_pages)) {
        struct region *region = cached_child(regions, regions->top->path, name);
        if (LIKELY(region && take_quickly(regions))) {
            turn(regions, region, true);
            push(regions, region);
            return regions_leave(regions, 0);
        }
    }
    regions_leave(regions, 0);
    return begin_generally(name);
}

int regions_end(const char *name)
{
    struct thread_regions *regions = own_regions;
    if (!LIKELY(may_be_quick(regions, name)))
        return end_generally(name);
    if (LIKELY(start_reading(regions) && regions->quick_pages)) {
        struct open_region *top = regions->top;
        if (LIKELY(top != regions->open && !top->recursions && take_quickly(regions) &&
                   region_is_named(top->region, name))) {
            turn(regions, top->region, false);
            regions->top = top - 1;
            return regions_leave(regions, 0);
        }
    }
    regions_leave(regions, 0);
    return end_generally(name);
}

/* Time in an MPI call is no OpenMP work, so that track's phase stands still meanwhile. */
ALWAYS_INLINE struct region *running_phase(struct region *const *phases, int track)
{
    const struct region *mpi = phases[PCSHIM_TRACK_MPI];
    return track == PCSHIM_TRACK_OMP && mpi && mpi->is_mpi_call ? NULL : phases[track];
}

/* The events are read unless every phase that ends or begins here is only timed. So a phase that
 * has counts has them from both of its own ends, whatever its neighbours are. */
static void change_phase(struct thread_regions *regions, int changed, struct region *next)
{
    struct region *phases[PCSHIM_TRACKS], *ending[PCSHIM_TRACKS], *beginning[PCSHIM_TRACKS];
    int ends = 0, begins = 0;
    bool has_counts = false;
    memcpy(phases, regions->phases, sizeof phases);
    phases[changed] = next;
    for (int track = 0; track < PCSHIM_TRACKS; track++) {
        struct region *from = running_phase(regions->phases, track);
        struct region *to = running_phase(phases, track);
        if (from == to)
            continue;
        has_counts |= (from && !from->only_timed) || (to && !to->only_timed);
        if (from)
            ending[ends++] = from;
        if (to)
            beginning[begins++] = to;
    }
    bool is_slow =
        has_counts && !(regions->quick_pages && start_reading(regions) && take_quickly(regions));
    if (is_slow)
        take_events(regions, 0);
    else if (!has_counts)
        take_time(regions);
    while (ends)
        turn(regions, ending[--ends], false);
    if (is_slow)
        cost_leave_out_reading(regions);
    while (begins--) {
        if (is_slow)
            cost_judge_entry(regions, beginning[begins]);
        turn(regions, beginning[begins], true);
    }
    regions->phases[changed] = next;
}

static bool is_on_another_track(const struct thread_regions *regions, const struct region *phase,
                                int own)
{
    for (int track = 0; track < PCSHIM_TRACKS; track++)
        if (track != own && regions->phases[track] == phase)
            return true;
    return false;
}

NOINLINE int phase_generally(int track, const char *name, int resumes)
{
    int result;
    struct thread_regions *regions = regions_enter(&result);
    if (!regions)
        return result;
    struct region *next = name ? cached_child(regions, regions->phase_root, name) : NULL;
    if (name && !next) {
        result = tree_check_name(name);
        if (result == 0) {
            next = find_child(regions, regions->phase_root, name);
            result = next ? 0 : -ENOSPC;
        }
    }
    if (next && is_on_another_track(regions, next, track)) {
        next = NULL;
        result = -EEXIST;
    }
    if (next)
        next->calls += !resumes;
    if (next != regions->phases[track])
        change_phase(regions, track, next);
    return result ? refuse(regions, NOTE_REGION_LIMIT, result) : regions_leave(regions, 0);
}

/* The quick way is for a thread that polls MPI, outside any parallel region. */
int regions_phase(int track, const char *name, int resumes)
{
    if (track < 0 || track >= PCSHIM_TRACKS)
        return -EINVAL;
    struct thread_regions *regions = own_regions;
    if (!LIKELY(may_be_quick(regions, name) && shim_phase() == PHASE_COUNTING))
        return phase_generally(track, name, resumes);
    if (LIKELY(start_reading(regions) && !regions->phases[PCSHIM_TRACK_OMP])) {
        struct region *ending = regions->phases[track];
        struct region *next = cached_child(regions, regions->phase_root, name);
        if (LIKELY(ending && ending->only_timed && next && next->only_timed &&
                   next->turns % 2 == 0)) {
            uint64_t now_ns = stopwatch_ns(&regions->stopwatch, regions->reader);
            next->calls += !resumes;
            turn_time(ending, now_ns, false);
            turn_time(next, now_ns, true);
            regions->phases[track] = next;
            return regions_leave(regions, 0);
        }
    }
    regions_leave(regions, 0);
    return phase_generally(track, name, resumes);
}

void regions_inherit(struct thread_regions *regions, const struct thread_regions *parents)
{
    for (const struct open_region *open = parents->open + 1; open <= parents->top; open++) {
        struct region *region = tree_child(regions, regions->top->path, open->region->name, true);
        if (!region)
            break;
        push(regions, region);
        regions->top->recursions = open->recursions;
    }
    regions_take(regions, regions->events, READ_BACKWARDS);
    for (struct open_region *open = regions->top; open > regions->open; open--)
        turn(regions, open->region, true);
    regions_note_open(regions, NOTE_REGION_FORKED);
    regions->only_inherited = true;
    regions->quick_pages = NULL; /* so that the first call goes through regions_enter */
    regions_leave(regions, 0);
}
