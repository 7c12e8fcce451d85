/* three_functions MS MS MS: parse, solve and print each use that much CPU time, in short turns.
 * With a fourth argument, a thread named helper-1 uses that much in solve too. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { TURNS = 37 };

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Each adds a number of its own, so that the compiler cannot fold them into one. */
#define WORK(name, number)                                \
    __attribute__((noinline)) static void name(double ms) \
    {                                                     \
        static volatile long sum;                         \
        for (double end = cpu_ms() + ms; cpu_ms() < end;) \
            for (int i = 0; i < 50000; i++)               \
                sum += (number);                          \
    }

WORK(parse, 1)
WORK(solve, 2)
WORK(print, 3)

static void *help(void *ms)
{
    pthread_setname_np(pthread_self(), "helper-1");
    solve(strtod(ms, NULL));
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t helper;
    if (argc < 4 || (argc > 4 && pthread_create(&helper, NULL, help, argv[4])))
        return 2;
    for (int turn = 0; turn < TURNS; turn++) {
        parse(strtod(argv[1], NULL) / TURNS);
        solve(strtod(argv[2], NULL) / TURNS);
        print(strtod(argv[3], NULL) / TURNS);
    }
    return argc > 4 ? pthread_join(helper, NULL) : 0;
}
