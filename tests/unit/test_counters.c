/* Reading counters: real software events, and pipes that stand in for a hybrid CPU's groups. */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "perf/counters.h"
#include "unit.h"

static struct event_set set;
static struct count counts[EVENTS_MAX];
static struct counters *counters;

static void prepare(const char *list)
{
    char storage[256];
    struct text error = TEXT_OVER(storage);
    ck_assert_int_eq(events_parse(&set, list, "/sys", NULL, &error), 0);
    counters = calloc(1, counters_size(&set) + 4 * sizeof(struct counter));
}

static void add_group(const uint64_t *reading, const struct counter *members)
{
    int ends[2];
    ssize_t size = (ssize_t)((3 + reading[0]) * sizeof *reading);
    ck_assert(pipe(ends) == 0 && write(ends[1], reading, (size_t)size) == size);
    struct counter *leader = &counters->open[counters->open_count];
    memcpy(leader, members, reading[0] * sizeof *members);
    leader->group_size = (uint8_t)reading[0];
    counters->open_count += leader->group_size;
    ck_assert_int_eq(kept_fd_adopt(&leader->fd, ends[0], KEPT_FILE), 0);
}

START_TEST(core_types_add_up_without_scaling)
{
    prepare("cycles,instructions");
    /* A thread spent 700 ns on one core type and 300 on the other, which counts only cycles. */
    add_group((uint64_t[]){2, 1000, 700, 2100, 4000},
              (struct counter[]){{.event = 0}, {.event = 1}});
    add_group((uint64_t[]){2, 1004, 300, 600, 999},
              (struct counter[]){{.event = 0}, {.event = 1, .times_only = true}});
    counters_read(counters, &set, counts);
    ck_assert(counts[0].enabled_ns == 1000 && counts[0].running_ns == 1000);
    ck_assert_uint_eq(count_estimate(&set.events[0], &counts[0]), 2700);
    ck_assert_uint_eq(count_estimate(&set.events[1], &counts[1]), 4000);
}
END_TEST

START_TEST(multiplexed_core_types_are_scaled_once)
{
    prepare("cycles");
    add_group((uint64_t[]){1, 1000, 350, 1050}, (struct counter[]){{.event = 0}});
    add_group((uint64_t[]){1, 1000, 150, 300}, (struct counter[]){{.event = 0}});
    counters_read(counters, &set, counts);
    ck_assert_uint_eq(count_estimate(set.events, counts), 2700);
    struct count years = {UINT64_C(1) << 60, UINT64_C(3) << 58, UINT64_C(1) << 58};
    ck_assert_uint_eq(count_estimate(set.events, &years), UINT64_C(3) << 60);
}
END_TEST

START_TEST(only_software_events_beside_hardware_ones_are_scaled)
{
    prepare("page-faults,{cycles,minor-faults}");
    add_group((uint64_t[]){1, 24726, 6800, 3}, (struct counter[]){{.event = 0}});
    add_group((uint64_t[]){2, 1000, 500, 900, 3}, (struct counter[]){{.event = 1}, {.event = 2}});
    counters_read(counters, &set, counts);
    ck_assert_uint_eq(count_estimate(&set.events[0], &counts[0]), 3);
    ck_assert_uint_eq(count_estimate(&set.events[2], &counts[2]), 6);
}
END_TEST

static void touch_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1;
}

/* False where perf_event is denied; then it checks that the fault says so. */
static bool open_first(struct counters_target target)
{
    counters_open_first(counters, &set, target);
    ck_assert(counters->faults[0] == (counters->open_count ? FAULT_NONE : FAULT_DENIED));
    return counters->open_count > 0;
}

START_TEST(a_closed_member_does_not_shift_the_others)
{
    prepare("task-clock,major-faults,minor-faults");
    if (!open_first((struct counters_target){0}))
        return;
    ck_assert_int_eq(counters->open[0].group_size, 3);
    touch_pages(400);
    close(counters->open[1].fd.number);
    counters_read(counters, &set, counts);
    ck_assert_int_eq(counters->faults[1], FAULT_DESCRIPTOR_LOST);
    ck_assert(counts[1].value == 0 && counts[2].value >= 400 && counts[2].value < 800);
    close(counters->open[0].fd.number);
    counters_read(counters, &set, counts);
    ck_assert(counters->faults[2] == FAULT_DESCRIPTOR_LOST && counts[2].value == 0);
}
END_TEST

START_TEST(paused_counters_stand_still)
{
    prepare("page-faults,minor-faults");
    if (!open_first((struct counters_target){.paused = true}))
        return;
    touch_pages(100);
    counters_read(counters, &set, counts);
    ck_assert(counts[0].value == 0 && counts[1].enabled_ns == 0);
    counters_set_paused(counters, false);
    touch_pages(100);
    counters_read(counters, &set, counts);
    ck_assert(counts[0].value >= 100 && counts[1].value >= 100);
}
END_TEST

START_TEST(a_shortage_of_descriptors_does_not_last)
{
    prepare("page-faults");
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    counters_open_first(counters, &set, (struct counters_target){0});
    setrlimit(RLIMIT_NOFILE, &limit);
    if (counters->faults[0] == FAULT_DENIED) /* the kernel checks that first */
        return;
    ck_assert(counters->faults[0] == FAULT_NO_DESCRIPTORS && set.events[0].fault == FAULT_NONE);
    counters_open(counters, &set, (struct counters_target){0});
    ck_assert(counters->faults[0] == FAULT_NONE && counters->open_count == 1);
}
END_TEST

UNIT_MAIN("counters", core_types_add_up_without_scaling, multiplexed_core_types_are_scaled_once,
          only_software_events_beside_hardware_ones_are_scaled,
          a_closed_member_does_not_shift_the_others, paused_counters_stand_still,
          a_shortage_of_descriptors_does_not_last)
