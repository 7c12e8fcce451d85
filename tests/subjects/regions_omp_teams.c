/* Two teams of one thread each, with no parallel construct inside, and then with one. */
#include "regions_work.h"

static __attribute__((noinline)) void league(void)
{
#pragma omp teams distribute num_teams(2)
    for (int team = 0; team < 2; team++)
        touch_pages(1000);
}

static __attribute__((noinline)) void nested(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
    {
        touch_pages(500);
#pragma omp parallel for num_threads(2)
        for (int half = 0; half < 2; half++)
            touch_pages(2000);
    }
}

int main(void)
{
    league();
    touch_pages(10000);
    nested();
    return 0;
}
