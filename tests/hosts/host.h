// Shared by every host program.
//
// A thread that is to be counted gives itself a name unique in its case,
// touches a known number of fresh pages, and "expect NAME PAGES" goes to
// stdout. Everything else on stdout is the same on every run.
//
// A new thread or child starts with its creator's name, so a thread that
// has an expect line must not leave unnamed offspring behind.
//
// A case's "// build:" lines replace the usual compiler command.
#ifndef HOST_H
#define HOST_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGES = 2000, BROKEN = 99 };

// Ends the case with status BROKEN when something it relies on fails.
#define MUST(ok) ((ok) ? (void)0 : broken(#ok))

// One line in one write(2), so that lines never mix or linger in a buffer.
__attribute__((format(printf, 1, 2))) static inline void say(const char *format, ...)
{
    char line[200];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line - 1, format, args);
    va_end(args);
    size_t length = strlen(line);
    line[length++] = '\n';
    if (write(1, line, length) != (ssize_t)length)
        _exit(BROKEN);
}

static inline void broken(const char *what)
{
    say("broken: %s (errno %d)", what, errno);
    _exit(BROKEN);
}

static inline void name_self(const char *name)
{
    MUST(strlen(name) <= 15 && prctl(PR_SET_NAME, name) == 0);
}

// Takes one user-mode page fault for each page.
static inline void touch(int pages)
{
    size_t page = (size_t)getpagesize(), size = page * (size_t)pages;
    void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(area != MAP_FAILED);
    madvise(area, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        ((volatile char *)area)[at] = 1;
    munmap(area, size);
}

static inline void expect(const char *name, int pages)
{
    say("expect %s %d", name, pages);
}

static inline void work(const char *name, int pages)
{
    name_self(name);
    touch(pages);
    expect(name, pages);
}

// A start routine; the argument is the thread's name, and its result.
static inline void *worker(void *name)
{
    work((const char *)name, PAGES);
    return name;
}

static inline pthread_t start(void *(*routine)(void *), const void *arg)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, routine, (void *)arg) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    MUST(pthread_join(thread, &result) == 0);
    return result;
}

static inline void run_worker(const char *name)
{
    join(start(worker, name));
}

// A gate has a single waiter, who gets through once for each opening.
typedef struct {
    int opened;
} gate;

static inline void open_gate(gate *g)
{
    __atomic_add_fetch(&g->opened, 1, __ATOMIC_SEQ_CST);
}

static inline void pass_gate(gate *g)
{
    while (__atomic_load_n(&g->opened, __ATOMIC_SEQ_CST) == 0)
        usleep(500);
    __atomic_sub_fetch(&g->opened, 1, __ATOMIC_SEQ_CST);
}

static inline gate *parked_gate(void)
{
    static gate parked;
    return &parked;
}

static inline void *parked_worker(void *name)
{
    worker(name);
    open_gate(parked_gate());
    for (;;)
        pause();
    return NULL;
}

// Returns once the new thread has done its work; the thread never ends.
static inline pthread_t park_worker(const char *name)
{
    pthread_t thread = start(parked_worker, name);
    pass_gate(parked_gate());
    return thread;
}

static inline int wait_status(pid_t child)
{
    int status;
    MUST(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static inline char *self_path(void)
{
    static char path[PATH_MAX];
    MUST(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    return path;
}

// Opens a file of the program's own, fills it and rewinds it.
static inline int make_file(int number)
{
    char name[32];
    snprintf(name, sizeof name, "own-%d.txt", number);
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    MUST(fd >= 0 && unlink(name) == 0);
    MUST(dprintf(fd, "the whole text of file %d", number) > 0);
    MUST(lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

// The line differs if anyone else has read, written or closed the file.
static inline void show_file(int fd)
{
    char text[64] = "";
    ssize_t length = read(fd, text, sizeof text - 1);
    say("fd %d holds %zd bytes: %s", fd, length, text);
}

#endif
