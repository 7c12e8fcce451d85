/* Each way to start a team or to wait in one must still compute what it did. */
#include <omp.h>

#include "regions_work.h"

#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define SEVENTY(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7)
#define DECLARE(n) volatile int shared##n = n;
#define ADD(n) sum += shared##n;

static int cells[100];

static void loops(void)
{
#pragma omp parallel for schedule(dynamic, 3)
    for (int i = 0; i < 100; i++)
        cells[i] += i;
#pragma omp parallel for schedule(runtime)
    for (int i = 99; i >= 0; i -= 2)
        cells[i] += 1;
#pragma omp parallel sections
    {
        cells[0] += 5;
#pragma omp section
        cells[1] += 7;
    }
    int sum = 0;
#pragma omp parallel
    {
        int copied;
#pragma omp single copyprivate(copied)
        copied = 1;
#pragma omp for schedule(guided) reduction(+ : sum)
        for (int i = 0; i < 100; i++)
            sum += cells[i] * copied;
    }
    CHECK(sum == 4950 + 50 + 12);
}

static void tasks(void)
{
    int sum = 0;
#pragma omp parallel reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 1;
    }
    CHECK(sum == 2);
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(7)
    for (int i = 0; i < 100; i++)
        cells[i] = -i;
    CHECK(cells[99] == -99);
}

static __attribute__((noinline)) void many_shared(void)
{
    SEVENTY(DECLARE)
    int sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        SEVENTY(ADD)
        touch_pages(1000);
    }
    CHECK(sum == 2 * 3115);
}

static void teams_in_teams(void)
{
    int threads = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel reduction(+ : threads)
#pragma omp parallel reduction(+ : threads)
    threads++;
#pragma omp parallel if (threads < 0)
    threads += omp_get_num_threads();
#pragma omp teams num_teams(2)
#pragma omp parallel
    touch_pages(1);
    CHECK(threads == 5);
#pragma omp parallel
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
    }
#pragma omp barrier
}

#ifdef AT_LOAD
__attribute__((constructor)) static void at_load(void)
{
    tasks();
    omp_set_max_active_levels(2);
#pragma omp parallel
    if (omp_get_thread_num() == 1) {
#pragma omp parallel
        touch_pages(1);
    }
}
#endif

int main(void)
{
    for (int i = 0; i < 100; i++)
        cells[i] = 0;
    loops();
    tasks();
    many_shared();
    teams_in_teams();
    return 0;
}
