#include "perf/user_read.h"

#include "perf/counter_group.h"
#include "perf/counter_open.h"

enum { ATTEMPTS = 3 };

#ifdef __aarch64__
#define CORE_TYPES_SHARE_REGISTERS false
#else
#define CORE_TYPES_SHARE_REGISTERS true
#endif

#define FOR_EACH_GROUP(group, reader)                               \
    for (__typeof__(&(reader)->groups[0]) group = (reader)->groups; \
         group < (reader)->groups + (reader)->group_count; group++)

size_t user_reader_size(const struct counters *counters)
{
    size_t most_for_one = sizeof(struct user_group) + 2 * sizeof(struct event_page *);
    return sizeof(struct user_reader) + (size_t)counters->open_count * most_for_one;
}

static void add_groups(struct user_reader *reader, const struct counters *counters,
                       const struct event_set *set, bool hardware)
{
    for (const struct counter *at = counters->open; at < counters_end(counters);
         at += at->group_size) {
        if (set->events[at->event].hardware != hardware)
            continue;
        struct user_group *group = &reader->groups[reader->group_count++];
        group->leader = at;
        group->slot = reader->width;
        reader->width += 2 + at->group_size;
        group->events = group_events(at);
    }
}

static void unmap_pages(struct user_group *group)
{
    for (const struct event_page **page = group->pages; *page; page++) {
        sys_call(SYS_munmap, *page, 1);
        *page = NULL;
    }
}

static bool map_pages(struct user_group *group)
{
    for (int i = 0; i < group->leader->group_size; i++) {
        const struct kept_fd *fd = &group->leader[i].fd;
        long address = kept_fd_intact(fd)
                           ? sys_call(SYS_mmap, 0, 1, PROT_READ, MAP_SHARED, fd->number, 0)
                           : -EBADF;
        if (address < 0)
            return false;
        group->pages[i] = (const struct event_page *)address;
    }
    return true;
}

/* A page that is first written after a read(2) has an offset that is wrong by a whole turn of the
 * counter. Putting the group on its counters anew writes a right one. */
static bool restart_and_check(const struct user_group *group, bool paused)
{
    if (paused)
        return true;
    group_set_enabled(group->leader, false);
    group_set_enabled(group->leader, true);
    return group->pages[0]->capabilities & PAGE_CAN_READ;
}

/* A counter can go between the look at its page and the read of its register. On RISC-V that is
 * fatal when groups take turns, and on arm64 after a move to another type of core. */
static bool registers_are_safe(const struct user_reader *reader)
{
    return (CORE_TYPES_SHARE_REGISTERS || !reader->hybrid) &&
           (!HAS_RISCV_QUIRKS || reader->hardware_groups == 1);
}

/* Their register holds shares, from which only the kernel works out counts. */
static bool has_metrics(const struct user_group *group, const struct event_set *set)
{
    for (uint64_t left = group->events; left;)
        if (event_needs_slots(&set->events[take_event_bit(&left)]))
            return true;
    return false;
}

void user_reader_open(struct user_reader *reader, const struct counters *counters,
                      const struct event_set *set, bool paused)
{
    reader->hybrid = set->core_types > 1;
    reader->width = SLOT_FIRST_GROUP;
    add_groups(reader, counters, set, true);
    reader->hardware_groups = reader->group_count;
    reader->hardware_width = reader->width;
    add_groups(reader, counters, set, false);

    const struct event_page **pages = (void *)(reader->groups + reader->group_count);
    FOR_EACH_GROUP(group, reader) {
        group->pages = pages;
        pages += group->leader->group_size + 1;
        if (group - reader->groups >= reader->hardware_groups || !registers_are_safe(reader) ||
            has_metrics(group, set))
            continue;
        if (map_pages(group) && restart_and_check(group, paused))
            group->trust = PAGES_UNTRIED;
        else
            unmap_pages(group);
    }
    if (reader->group_count && reader->groups->trust && page_has_clock(reader->groups->pages[0]))
        reader->clock = reader->groups->pages[0];
}

void user_reader_close(struct user_reader *reader)
{
    FOR_EACH_GROUP(group, reader)
        unmap_pages(group);
}

void user_reader_blank(const struct user_reader *reader)
{
    FOR_EACH_GROUP(group, reader)
        for (const struct event_page **page = group->pages; *page; page++)
            sys_call(SYS_mmap, *page, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static uint64_t wall_ns(const struct user_reader *reader)
{
    const struct event_page *page = reader->clock;
    if (!page)
        return user_clock_ns();
    for (;;) { /* with fences, since another thread may ask */
        uint32_t sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
        uint64_t ns = page->time_zero + page_scaled_ticks(page);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (page_sequence(page) == sequence && sequence % 2 == 0)
            return ns;
    }
}

static bool read_by_call(struct user_group *group, uint64_t *out)
{
    const struct counter *leader = group->leader;
    struct group_reading reading;
    long length = -EBADF;
    if (!group->lost && kept_fd_intact(&leader->fd))
        length = sys_read(leader->fd.number, &reading, sizeof reading);
    /* A member that was closed has left the group. A pinned group that was evicted gives 0. */
    if (length <= 0 || reading.size != leader->group_size) {
        __atomic_store_n(&group->lost, true, __ATOMIC_RELAXED);
        return false;
    }
    out[0] = reading.enabled_ns;
    out[1] = reading.running_ns;
    for (int i = 0; i < leader->group_size; i++)
        out[2 + i] = reading.values[i];
    return true;
}

/* Registers must give what lies between two reads by the kernel. Some hypervisors' do not. */
static __attribute__((noinline)) void try_pages(struct user_group *group, bool hybrid,
                                                uint64_t *out)
{
    uint64_t values[EVENTS_MAX] = {0};
    int size = group->leader->group_size;
    /* The first look spares a group that cannot be read just now a system call. */
    if (!pages_read_values(group->pages, hybrid, values) || !read_by_call(group, out) ||
        !pages_read_values(group->pages, hybrid, values))
        return;
    bool agrees = true;
    for (int i = 0; i < size; i++)
        agrees &= values[i] >= out[2 + i] && group->pages[i]->capabilities & PAGE_CAN_READ;
    if (!read_by_call(group, out))
        return;
    for (int i = 0; i < size; i++)
        agrees &= values[i] <= out[2 + i];
    group->trust = agrees ? PAGES_TRUSTED : PAGES_NONE;
}

/* While a page stays the same its thread has not left the CPU, so its times follow the wall's. */
static bool read_by_anchor(struct user_group *group, bool hybrid, uint64_t now_ns, uint64_t *out)
{
    const struct event_page *leader = group->pages[0];
    uint32_t sequence = page_sequence(leader);
    if (!group->anchor.valid || group->anchor.sequence != sequence) {
        if (!leader->index || !read_by_call(group, out))
            return false;
        group->anchor =
            (__typeof__(group->anchor)){true, sequence, user_clock_ns(), out[0], out[1]};
        return true;
    }
    uint64_t since_ns = growth(group->anchor.wall_ns, now_ns);
    out[0] = group->anchor.enabled_ns + since_ns;
    out[1] = group->anchor.running_ns + since_ns;
    return pages_read_values(group->pages, hybrid, out + 2) && page_sequence(leader) == sequence;
}

static bool read_by_pages(const struct user_reader *reader, struct user_group *group,
                          uint64_t *reading)
{
    uint64_t *out = reading + group->slot, unused;
    if (group->trust == PAGES_UNTRIED && group->pages[0]->index)
        try_pages(group, reader->hybrid, out);
    if (group->trust != PAGES_TRUSTED)
        return false;
    if (!reader->clock)
        return read_by_anchor(group, reader->hybrid, reading[SLOT_WALL], out);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (pages_read_group(group->pages, reader->hybrid, &unused, out))
            return true;
    return false;
}

bool user_reader_take(struct user_reader *reader, uint64_t events, unsigned how, uint64_t *reading)
{
    bool whole = true;
    reading[SLOT_WALL] = wall_ns(reader);
    for (int i = 0; i < reader->group_count; i++) {
        struct user_group *group =
            &reader->groups[how & READ_BACKWARDS ? reader->group_count - 1 - i : i];
        if (!(group->events & events))
            continue;
        uint64_t enabled_before_ns = reading[group->slot];
        if (!group->lost && how & READ_OWN && read_by_pages(reader, group, reading))
            continue;
        if (!read_by_call(group, reading + group->slot))
            whole = false;
        else if (how & READ_OWN && enabled_before_ns && reading[group->slot] == enabled_before_ns)
            reader->still |= group->events;
    }
    return whole;
}

bool user_reader_was_idle(struct user_reader *reader, uint64_t events, const uint64_t *reading)
{
    bool was_idle = false;
    FOR_EACH_GROUP(group, reader) {
        uint64_t idle_ns = reading[SLOT_WALL] - reading[group->slot];
        if (group->events & events && slot_value(idle_ns - group->idle_ns) > HARMLESS_LAG_NS) {
            group->idle_ns = idle_ns;
            was_idle = true;
        }
    }
    return was_idle;
}

const struct event_page *const *user_reader_quick_pages(const struct user_reader *reader)
{
    const struct user_group *group = reader->groups;
    bool is_quick = reader->hardware_groups == 1 && !reader->hybrid && reader->clock &&
                    !group->lost && group->trust == PAGES_TRUSTED;
    return is_quick ? group->pages : NULL;
}

uint64_t user_reader_lost(const struct user_reader *reader)
{
    uint64_t events = 0;
    FOR_EACH_GROUP(group, reader)
        events |= group->lost ? group->events : 0;
    return events;
}

/* The parts of an event on a hybrid CPU add up as in counters_read. */
struct count user_reader_count(const struct user_reader *reader, const uint64_t *reading, int event)
{
    struct count count = {.enabled_ns = UINT64_MAX};
    FOR_EACH_GROUP(group, reader) {
        if (!(group->events & EVENT_BIT(event)))
            continue;
        const uint64_t *slots = reading + group->slot;
        int member = group->leader->group_size - 1; /* backwards, as the first may only lead */
        while (group->leader[member].event != event)
            member--;
        count.enabled_ns = MIN_OF(count.enabled_ns, slot_value(slots[0]));
        count.running_ns += slot_value(slots[1]);
        count.value += group->leader[member].times_only ? 0 : slot_value(slots[2 + member]);
    }
    count.enabled_ns =
        count.enabled_ns == UINT64_MAX ? 0 : MAX_OF(count.enabled_ns, count.running_ns);
    return count;
}
