/* Regions around loops of known length, for arm64 and RISC-V. Given a name, it prints the
 * instructions of a pair of calls instead, by a counter of its own. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/perf_event.h>
#include <pcshim.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known_loop.h"
#include "regions_work.h"

enum { PAIRS = 2000 };

static void regions_of(const char *name, long calls, long instructions)
{
    for (long i = 0; i < calls; i++) {
        pcshim_region_begin(name);
        run_instructions(instructions);
        pcshim_region_end(name);
    }
}

static double cost_of_pair(int exclude_kernel, const char *name)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .config = PERF_COUNT_HW_INSTRUCTIONS,
                                   .exclude_kernel = exclude_kernel};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    uint64_t before, after;
    CHECK(read(fd, &before, sizeof before) == sizeof before);
    for (int i = 0; i < PAIRS; i++) {
        pcshim_region_begin(name);
        pcshim_region_end(name);
    }
    CHECK(read(fd, &after, sizeof after) == sizeof after);
    close(fd);
    return (double)(after - before) / PAIRS;
}

static void *keep_reading(void *unused)
{
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    regions_of("racing", -1UL / 2, 2);
    return unused;
}

static int pause_a_reader(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_reading, NULL);
    for (int i = 0; i < 8; i++) {
        usleep(20 + i);
        pcshim_pause();
        pcshim_resume();
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "race") == 0)
        return pause_a_reader();
    if (argc > 1) {
        cost_of_pair(1, argv[1]);
        double of_literal = cost_of_pair(1, "a literal of any length costs the same");
        double in_user_mode = cost_of_pair(1, argv[1]);
        return printf("%f %f %f\n", of_literal, in_user_mode, cost_of_pair(0, argv[1])) < 0;
    }
    regions_of("first", 1, 1000000);
    regions_of("short", 200, 1000);
    regions_of("long", 1, 50000000);

    struct pcshim_count counts[2];
    pcshim_reset();
    run_instructions(1000000);
    CHECK(pcshim_read(counts, 2) == 2);
    printf("%lu\n", counts[1].value);
    fflush(stdout);

    pcshim_region_begin("forked");
    if (fork() == 0) {
        regions_of("child", 10, 100000);
        _exit(pcshim_region_end("forked"));
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    pcshim_region_end("forked");

    pcshim_region_begin("partly");
    run_instructions(1000000);
    pcshim_pause();
    regions_of("paused", 2, 5000000);
    pcshim_resume();
    pcshim_region_end("partly");

    return 0;
}
