/* Runs each argument in a thread of that name, one after the other:
 *   loop-N    N million instructions (exact on arm64 and riscv64)
 *   pages-N   a read from each of N pages that are mapped already
 *   store-N   N stores to the address 0x10000000
 *   call-N    N calls of getppid
 *   user-N    no thread: the process becomes user N
 *   nap-N     N sleeps of a millisecond */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "known_loop.h"

enum { MOST_PAGES = 8192 };

static volatile char *pages;
static volatile long *watched;

static void *work(void *argument)
{
    const char *job = argument;
    long count = strtol(strchr(job, '-') + 1, NULL, 10), page_size = getpagesize();
    prctl(PR_SET_NAME, job);
    if (*job == 'l')
        run_instructions(count * 1000000);
    for (long i = 0; *job != 'l' && i < count; i++) {
        if (*job == 'p')
            (void)pages[i % MOST_PAGES * page_size];
        else if (*job == 's')
            *watched = i;
        else if (*job == 'c')
            syscall(SYS_getppid);
        else
            usleep(1000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    pages = mmap(NULL, (size_t)MOST_PAGES * getpagesize(), PROT_READ, flags, -1, 0);
    watched = mmap((void *)0x10000000, sizeof *watched, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (pages == MAP_FAILED || watched != (void *)0x10000000)
        return 1;
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        if (*argv[i] == 'u'
                ? setuid(strtoul(argv[i] + strlen("user-"), NULL, 10))
                : pthread_create(&thread, NULL, work, argv[i]) || pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}
