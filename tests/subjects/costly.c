/* costly PAGES LOOPS [NAME]: two threads of a pool share that many page faults and loop turns. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 2 };

static size_t pages, loops;
static pthread_barrier_t all_done;

static void *work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (pages / THREADS + 1) * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = page; at < size; at += page)
        memory[at] = 1;
    for (size_t turn = 0; turn < loops / THREADS; turn++)
        __asm__ volatile("");
#ifdef END_KILLED
    if (pthread_barrier_wait(&all_done) != 0)
        raise(SIGKILL);
    pause();
#endif
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    pages = strtoul(argv[1], NULL, 10);
    loops = strtoul(argv[2], NULL, 10);
    pthread_barrier_init(&all_done, NULL, THREADS);
    pthread_t threads[THREADS];
    char names[THREADS][16];
    for (int i = 0; i < THREADS; i++) {
        snprintf(names[i], sizeof names[i], "%s-%d", argc > 3 ? argv[3] : "worker", i);
        pthread_create(&threads[i], NULL, work, names[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
