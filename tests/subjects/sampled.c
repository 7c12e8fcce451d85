/* Ways in which a sampled program gets to its work. usage: sampled WAY [ARGUMENT...]
 * Built with -DLIBRARY=name, it is a library with a function of that name. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("")

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Uses 100 ms of CPU time in the function that it stands in. */
#define SPIN                                         \
    for (long end = cpu_ms() + 100; cpu_ms() < end;) \
        for (int step = 0; step < 300000; step++)    \
    __asm__ volatile("")

#ifdef LIBRARY
static FUNCTION void LIBRARY(void)
{
    SPIN;
}

void enter(void)
{
    LIBRARY();
    NO_TAIL_CALL;
}
#else
FUNCTION void first(void)
{
    SPIN;
}

FUNCTION void second(void)
{
    SPIN;
    cpu_ms();
}

static void load_and_run(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(library, "enter"))();
    dlclose(library);
}

FUNCTION void on_signal(int number)
{
    (void)number;
    first();
    NO_TAIL_CALL;
}

FUNCTION void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
    volatile char kilobyte[1000] = {0};
    depth ? recurse(depth - 1) : first();
    (void)kilobyte[0];
}

FUNCTION void touch_pages(long count)
{
    long size = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < count; page++)
        pages[page * size] = 1;
}

/* x86-64: with a frame pointer, counts its argument down. */
FUNCTION void run_generated(const char *name, long ms)
{
    const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[40];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 10 replaced\n%lx %zx %s\n", (long)page, (long)page, sizeof code, name);
    fclose(map);
    puts(path);
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        ((void (*)(long))memcpy(page, code, sizeof code))(1000000);
}

static pthread_barrier_t crowd_may_go;

static void *wait_in_crowd(void *is_busy)
{
    if (is_busy) {
        pthread_setname_np(pthread_self(), "busy");
        first();
        second();
    }
    pthread_barrier_wait(&crowd_may_go);
    return NULL;
}

/* Only the last thread works. */
static void run_crowd(int count)
{
    pthread_t thread;
    pthread_barrier_init(&crowd_may_go, NULL, count + 1);
    for (int i = 1; i <= count; i++)
        pthread_create(&thread, NULL, wait_in_crowd, i == count ? &thread : NULL);
    pthread_barrier_wait(&crowd_may_go);
}

static void call_shim(const char *name)
{
    ((int (*)(void))dlsym(RTLD_DEFAULT, name))();
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    if (strcmp(way, "libraries") == 0) {
        for (int i = 2; i < argc; i++)
            load_and_run(argv[i]);
    } else if (strcmp(way, "signal") == 0) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
    } else if (strcmp(way, "deep") == 0) {
        recurse(atoi(argv[2]));
    } else if (strcmp(way, "faults") == 0) {
        touch_pages(atol(argv[2]));
    } else if (strcmp(way, "jit") == 0) {
        run_generated(argv[2], argv[3] ? atol(argv[3]) : 100);
    } else if (strcmp(way, "crowd") == 0) {
        run_crowd(atoi(argv[2]));
    } else if (strcmp(way, "fork") == 0) {
        fork() ? first() : second();
        wait(NULL);
    } else if (strcmp(way, "exec") == 0) {
        first();
        execv(argv[2], argv + 2);
        second();
    } else if (strcmp(way, "paused") == 0) {
        call_shim("pcshim_pause");
        first();
        dlopen(argv[2], RTLD_NOW);
        call_shim("pcshim_resume");
        load_and_run(argv[2]);
    } else if (strcmp(way, "close") == 0) {
        for (long fd = 3; fd < 20000; fd++)
            syscall(SYS_close, fd);
        first();
    } else if (strcmp(way, "killed") == 0) {
        first();
        sleep(1);
        raise(SIGKILL);
    } else if (strcmp(way, "clock") == 0) {
        struct timespec now;
        for (long end = cpu_ms() + 100; cpu_ms() < end;)
            for (int step = 0; step < 10000; step++)
                clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
    return 0;
}
#endif
