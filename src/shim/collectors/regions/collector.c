/* collector.c: the life of a thread's regions, and pauses. Off until the first call. */
#include "shim/core/collector.h"

#include "perf/counter_open.h"
#include "shim/collectors/regions/state.h"
#include "sys/syscall.h"

COLLECTOR(collector_of_regions);

THREAD_LOCAL struct thread_regions *own_regions;
uint32_t regions_pauses;
static int pauses_under_way;
static const struct thread_regions *regions_before_fork;

static struct thread_regions *regions_of(struct thread *thread)
{
    return *thread_state(thread, &collector_of_regions);
}

static bool is_paused_or_pausing(void)
{
    return __atomic_load_n(&pauses_under_way, __ATOMIC_ACQUIRE) ||
           __atomic_load_n(&shim.paused, __ATOMIC_ACQUIRE);
}

static void destroy(struct thread_regions *regions)
{
    user_reader_close(regions->reader);
    tree_free(regions);
    arena_free(&shim.arena, regions, regions->size);
}

/* Reading a software event takes a system call, which only those who name one pay for. */
static void choose_events(struct thread_regions *regions)
{
    const struct user_reader *reader = regions->reader;
    size_t slots = regions->twins ? regions->slots : (size_t)reader->width;
    regions->events = ALL_EVENTS;
    if (shim.events.is_default && reader->hardware_groups) {
        slots = (size_t)reader->hardware_width;
        regions->events = 0;
        for (int i = 0; i < reader->hardware_groups; i++)
            regions->events |= reader->groups[i].events;
    }
    regions->pairs = (slots + 1) / 2;
    regions->has_events = reader->group_count || regions->twins;
}

static struct thread_regions *allocate(const struct counters *counters)
{
    uint64_t twins = 0;
    size_t slots = SLOT_FIRST_GROUP + 1;
    for (int i = 0; i < shim.events.count; i++) {
        if (shim.events.events[i].from_twin) {
            twins |= EVENT_BIT(i);
            slots++;
        }
    }
    for (int i = 0; i < counters->open_count; i++)
        slots += counters->open[i].group_size ? 3 : 1;
    size_t pairs = (slots + 1) / 2;
    size_t head_pairs = sizeof(struct thread_regions) / sizeof(slot_pair) + 1;
    size_t size = (head_pairs + 5 * pairs) * sizeof(slot_pair) + user_reader_size(counters);
    slot_pair *block = arena_alloc(&shim.arena, size);
    if (!block)
        return NULL;
    struct thread_regions *regions = (void *)block;
    slot_pair *arrays = block + head_pairs;
    regions->size = size;
    regions->slots = slots;
    regions->twins = twins;
    regions->now = (uint64_t *)arrays;
    regions->zero = (uint64_t *)(arrays + pairs);
    regions->flush_now = (uint64_t *)(arrays + 2 * pairs);
    regions->flush_sum = (uint64_t *)(arrays + 3 * pairs);
    regions->sum = (uint64_t *)(arrays + 4 * pairs);
    regions->reader = (void *)(arrays + 5 * pairs);
    return regions;
}

/* For the calling thread. Under the lock. */
static struct thread_regions *create(struct thread *thread)
{
    struct thread_regions *regions = allocate(thread->counters);
    if (!regions)
        return NULL;
    regions->thread = thread;
    regions->same_process = shim.same_process;
    user_reader_open(regions->reader, thread->counters, &shim.events, shim.paused);
    choose_events(regions);
    if (!tree_plant(regions)) {
        destroy(regions);
        return NULL;
    }
    regions->pauses_seen = regions_pauses;
    if (is_paused_or_pausing())
        regions->pauses_seen--; /* the two must differ during a pause */
    regions->paused_since_zero = regions_pauses || shim.settings.paused;
    collectors_on |= 1U << collector_index(&collector_of_regions);
    *thread_state(thread, &collector_of_regions) = regions;
    own_regions = regions;
    return regions;
}

void regions_note_open(struct thread_regions *regions, uint32_t notes)
{
    for (struct open_region *open = regions->top; open > regions->open; open--)
        open->region->notes |= notes;
    for (int track = 0; track < PCSHIM_TRACKS; track++)
        if (regions->phases[track])
            regions->phases[track]->notes |= notes;
}

static void catch_up_with_pauses(struct thread_regions *regions)
{
    uint32_t pauses = __atomic_load_n(&regions_pauses, __ATOMIC_ACQUIRE);
    if (pauses == regions->pauses_seen)
        return;
    regions_note_open(regions, NOTE_PAUSED);
    regions->paused_since_zero = true;
    if (!is_paused_or_pausing())
        regions->pauses_seen = pauses;
}

static __attribute__((noinline)) struct thread_regions *find_or_create(int *result)
{
    struct thread *thread = thread_adopt_current();
    if (!thread || !shim_owns_process() || !shim_lock())
        return NULL;
    struct thread_regions *regions = own_regions ? own_regions : create(thread);
    shim_unlock();
    *result = regions ? 0 : -ENOMEM;
    return regions;
}

struct thread_regions *regions_enter(int *result)
{
    *result = 0;
    struct thread_regions *regions = own_regions;
    if (!regions || shim_phase() != PHASE_COUNTING || !*shim.same_process)
        regions = find_or_create(result);
    if (!regions)
        return NULL;
    if (regions->activity != ACTIVITY_NONE) { /* a signal handler has interrupted a call */
        __atomic_fetch_or(&regions->thread->notes, NOTE_REGION_LIMIT, __ATOMIC_RELAXED);
        *result = -EBUSY;
        return NULL;
    }
    set_activity(regions, ACTIVITY_OTHER);
    regions->only_inherited = false;
    catch_up_with_pauses(regions);
    return regions;
}

/* The wait is bounded, for a thread that a signal handler has taken out of its reading. */
static void wait_for_readers(void)
{
    int tries = 1000;
    FOR_EACH_THREAD(thread) {
        const struct thread_regions *regions = regions_of(thread);
        while (regions && regions != own_regions &&
               __atomic_load_n(&regions->activity, __ATOMIC_SEQ_CST) == ACTIVITY_READING &&
               tries-- > 0)
            sys_sleep_ns(100 * NS_PER_US);
    }
}

int regions_pause(void)
{
    if (!shim_enter() || !shim_owns_process() || !shim_lock())
        return 0;
    __atomic_fetch_add(&pauses_under_way, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&regions_pauses, 1, __ATOMIC_SEQ_CST);
    if (STOPPED_COUNTERS_TRAP)
        wait_for_readers();
    shim_unlock();
    threads_set_paused(true);
    __atomic_fetch_sub(&pauses_under_way, 1, __ATOMIC_SEQ_CST);
    return 0;
}

int regions_resume(void)
{
    threads_set_paused(false);
    return 0;
}

static bool start(void)
{
    adapters_check();
    return false;
}

/* The forking thread's own regions are whole, unless a signal handler forked in mid-call. */
static void forked(void)
{
    const struct thread_regions *regions = own_regions;
    own_regions = NULL;
    pauses_under_way = 0;
    cost_forget();
    bool is_whole = regions && regions->activity == ACTIVITY_NONE;
    regions_before_fork = is_whole && regions->top > regions->open ? regions : NULL;
    if (regions && !is_whole)
        user_reader_blank(regions->reader);
}

static void thread_start(struct thread *thread)
{
    if (regions_before_fork && thread == current_thread && create(thread))
        regions_inherit(own_regions, regions_before_fork);
    regions_before_fork = NULL;
}

/* A child that forks only to exec has taken no part in its parent's regions. */
static void thread_row(struct thread *thread, enum row_end end)
{
    struct thread_regions *regions = regions_of(thread);
    if (regions && regions->table && !(regions->only_inherited && end == END_EXEC))
        regions_write_rows(regions);
}

static void thread_end(struct thread *thread)
{
    own_regions = NULL;
    if (regions_of(thread))
        destroy(regions_of(thread));
}

COLLECTOR(collector_of_regions) = {
    .start = start,
    .forked = forked,
    .thread_start = thread_start,
    .thread_row = thread_row,
    .thread_end = thread_end,
};
