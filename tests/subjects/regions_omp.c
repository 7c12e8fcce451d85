/* Parallel regions of two threads. A unit of work is 1000 page faults and a sleep of 40 ms. */
#include <omp.h>

#include "regions_work.h"

static void work(int units)
{
    touch_pages(1000 * (size_t)units);
    usleep(40000 * (unsigned)units);
}

__attribute__((noinline)) void front_heavy(void)
{
#pragma omp parallel for schedule(static) num_threads(2)
    for (int i = 0; i < 2; i++)
        work(i == 0 ? 3 : 1);
}

__attribute__((noinline)) void back_heavy(void)
{
#pragma omp parallel for schedule(static) num_threads(2)
    for (int i = 0; i < 2; i++)
        work(i == 0 ? 1 : 3);
}

__attribute__((noinline)) void with_barrier(void)
{
#pragma omp parallel num_threads(2)
    {
        work(omp_get_thread_num() ? 3 : 1);
#pragma omp barrier
        work(omp_get_thread_num() ? 1 : 3);
    }
}

__attribute__((noinline)) void with_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 4; i++) {
#pragma omp task
        work(1);
    }
}

int main(void)
{
    front_heavy();
    usleep(600000);
    back_heavy();
    with_barrier();
    with_tasks();
    return 0;
}
