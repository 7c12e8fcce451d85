/* Touches pages, then spins, then sleeps, and prints "PHASE START END CPU" in nanoseconds for each.
 * Short threads start and end between ticks meanwhile. */
#include "../hosts/host.h"
#include <time.h>

static long long now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *brief(void *name)
{
    name_self(name);
    touch(300);
    usleep(30000);
    touch(200);
    return NULL;
}

static void fault(void)
{
    touch(5000);
}

static void spin(void)
{
    for (long long end = now_ns(CLOCK_THREAD_CPUTIME_ID) + 200000000;
         now_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        continue;
}

static void rest(void)
{
    MUST(usleep(300000) == 0); /* no signal may cut it short */
}

static void phase(const char *name, void (*work_of_phase)(void))
{
    join(start(brief, "brief"));
    usleep(150000);
    long long began = now_ns(CLOCK_REALTIME), cpu_before = now_ns(CLOCK_THREAD_CPUTIME_ID);
    work_of_phase();
    long long cpu = now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    say("%s %lld %lld %lld", name, began, now_ns(CLOCK_REALTIME), cpu);
    usleep(150000);
}

int main(void)
{
    name_self("phases");
    phase("fault", fault);
    phase("spin", spin);
    phase("rest", rest);
    return 0;
}
