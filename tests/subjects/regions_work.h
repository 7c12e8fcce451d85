/* Work of a known size: each touched page is one page fault. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static inline void touch_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    char *memory = (char *)mmap(NULL, count * page, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, count * page);
}

/* The shim flushes only for a file that looks runnable, so the kernel must be the one to refuse. */
static inline void fail_to_exec(void)
{
    static char too_long[200000];
    if (!*too_long)
        memset(too_long, 'x', sizeof too_long - 1);
    execl("/bin/true", too_long, NULL);
}
