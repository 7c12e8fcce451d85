/* Spends 60%, 30% and 10% of its time in three functions, each under a caller of its own.
 * usage: shares ROUNDS [THREADS]    A round is about a million steps. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* The three loops are the same code at the same alignment, and so run equally fast. */
#define SPINNER(name, caller, steps)                                               \
    __attribute__((noinline, aligned(64))) unsigned long name(unsigned long value) \
    {                                                                              \
        for (long step = 0; step < (steps); step++) {                              \
            value = value * 6364136223846793005UL + 1;                             \
            __asm__ volatile("" : "+r"(value));                                    \
        }                                                                          \
        return value;                                                              \
    }                                                                              \
    __attribute__((noinline)) unsigned long caller(unsigned long value)            \
    {                                                                              \
        return name(value) + 1;                                                    \
    }

SPINNER(sixty, calls_sixty, 600000)
SPINNER(thirty, calls_thirty, 300000)
SPINNER(ten, calls_ten, 100000)

static long rounds;

__attribute__((noinline)) void *work(void *name)
{
    if (name)
        pthread_setname_np(pthread_self(), name);
    unsigned long value = 0;
    for (long round = 0; round < rounds; round++)
        value = calls_ten(calls_thirty(calls_sixty(value)));
    return (void *)value;
}

int main(int argc, char **argv)
{
    static pthread_t threads[1000];
    static char names[1000][20];
    rounds = atol(argv[1]);
    int count = argc > 2 ? atoi(argv[2]) : 0;
    for (int i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i], "worker-%d", i);
        if (pthread_create(&threads[i], NULL, work, names[i]) != 0)
            return 1;
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return count == 0 && work(NULL) == NULL;
}
