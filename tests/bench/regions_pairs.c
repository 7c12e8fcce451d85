/* usage: regions_pairs COUNT. Prints the nanoseconds of one begin and end, pcshim's or PAPI's; or
 * with -DBARE_READS=N, of two reads of a group of N software events. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef WITH_PAPI
#include <papi.h>
#define PAIR() (PAPI_hl_region_begin("pair") | PAPI_hl_region_end("pair"))
#elif defined(BARE_READS)
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_group(void)
{
    static const unsigned configs[] = {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS,
                                       PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                       PERF_COUNT_SW_PAGE_FAULTS_MAJ};
    int leader = -1;
    for (int i = 0; i < BARE_READS; i++) {
        struct perf_event_attr attr = {.size = sizeof attr,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = configs[i],
                                       .read_format = PERF_FORMAT_GROUP,
                                       .exclude_kernel = 1};
        int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
        leader = i ? leader : fd;
    }
    return leader;
}

static int read_group(void)
{
    static int leader;
    unsigned long values[1 + BARE_READS];
    if (!leader)
        leader = open_group();
    return read(leader, values, sizeof values) != sizeof values;
}
#define PAIR() (read_group() + read_group())
#else
#include <pcshim.h>
#define PAIR() (pcshim_region_begin("pair") | pcshim_region_end("pair"))
#endif

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 1;
    int failed = PAIR();
    double start = now_ns();
    for (long i = 0; i < count; i++)
        failed |= PAIR();
    printf("%f\n", (now_ns() - start) / (double)count);
    return failed != 0;
}
