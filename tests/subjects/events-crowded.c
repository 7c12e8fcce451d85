/* Three threads spin for 100 ms of CPU time each on one CPU, and a fourth sleeps meanwhile. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t start;

static void *work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    pthread_barrier_wait(&start);
    if (*(char *)name == 'a')
        usleep(300000);
    for (struct timespec used = {0}; *(char *)name == 'b' && used.tv_nsec < 100000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return NULL;
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        return 1;
    pthread_t threads[4];
    pthread_barrier_init(&start, NULL, 4);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, i ? "busy" : "asleep");
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
