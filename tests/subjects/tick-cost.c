/* usage: tick-cost THREADS idle|busy SECONDS
 * Prints the CPU nanoseconds that the shim's ticker used, and the nanoseconds that this took.
 * Busy threads take a page fault in every tick of 100 ms; idle ones never do. */
#include "../hosts/host.h"
#include <dirent.h>
#include <time.h>

static void *live(void *is_busy)
{
    for (;;) {
        if (is_busy)
            touch(1);
        usleep(is_busy ? 50000 : 900000000);
    }
    return NULL;
}

static long long clock_ns(clockid_t clock)
{
    struct timespec now;
    MUST(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* At the start, it is the only other thread. */
static clockid_t ticker_clock(void)
{
    DIR *tasks = opendir("/proc/self/task");
    long tid = 0;
    for (struct dirent *entry; tasks && (entry = readdir(tasks));)
        if (entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != getpid())
            tid = strtol(entry->d_name, NULL, 10);
    MUST(tasks && closedir(tasks) == 0);
    /* As pthread_getcpuclockid makes it. Without the shim, it is the caller's own. */
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

int main(int argc, char **argv)
{
    MUST(argc == 4);
    clockid_t ticker = ticker_clock();
    for (long left = strtol(argv[1], NULL, 10); left > 1; left--)
        start(live, strcmp(argv[2], "busy") == 0 ? argv : NULL);
    usleep(250000);
    long long cpu = clock_ns(ticker), wall = clock_ns(CLOCK_MONOTONIC);
    sleep((unsigned)strtol(argv[3], NULL, 10));
    say("%lld %lld", clock_ns(ticker) - cpu, clock_ns(CLOCK_MONOTONIC) - wall);
    return 0;
}
