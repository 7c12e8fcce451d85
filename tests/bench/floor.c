// The floor: the smallest preload that opens, reads and closes counters in every thread.
// It writes no report. -DSOFTWARE counts four software events; else it tries pcshim's defaults.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    unsigned type, config;
} events[] = {
#ifdef SOFTWARE
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
#else
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
#endif
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};

enum { EVENTS = sizeof events / sizeof *events };

struct group {
    int count, fds[EVENTS];
};

struct start {
    void *(*routine)(void *);
    void *argument;
};

static struct group main_group;
static unsigned missing; // what failed once is not tried again

static void open_group(struct group *group)
{
    for (int i = 0; i < EVENTS; i++) {
        struct perf_event_attr attr = {.size = sizeof attr,
                                       .type = events[i].type,
                                       .config = events[i].config,
                                       .read_format = PERF_FORMAT_GROUP,
                                       .disabled = !group->count,
                                       .exclude_kernel = 1};
        long fd = missing >> i & 1 ? -1
                                   : syscall(SYS_perf_event_open, &attr, 0, -1,
                                             group->count ? group->fds[0] : -1, 0);
        if (fd < 0)
            missing |= 1U << i;
        else
            group->fds[group->count++] = (int)fd;
    }
    if (group->count)
        ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

static void close_group(struct group *group)
{
    unsigned long values[1 + EVENTS];
    if (!group->count || read(group->fds[0], values, sizeof values) <= 0)
        abort();
    while (group->count)
        close(group->fds[--group->count]);
}

static void *run(void *record)
{
    struct start start = *(struct start *)record;
    struct group group = {0};
    free(record);
    open_group(&group);
    void *result = start.routine(start.argument);
    close_group(&group);
    return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
                   void *argument)
{
    static __typeof__(&pthread_create) next;
    if (!next)
        next = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = malloc(sizeof *start);
    *start = (struct start){routine, argument};
    return next(thread, attr, run, start);
}

__attribute__((constructor)) static void begin(void)
{
    open_group(&main_group);
}

__attribute__((destructor)) static void end(void)
{
    close_group(&main_group);
}
