/* usage: regions_pairs COUNT. Prints the nanoseconds of one begin and end, pcshim's or PAPI's. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef WITH_PAPI
#include <papi.h>
#define PAIR() (PAPI_hl_region_begin("pair") | PAPI_hl_region_end("pair"))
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
