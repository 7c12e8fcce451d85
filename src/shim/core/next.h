/* next.h: the definitions that the shim's own hide: libc's, or a later preload's. */
#pragma once

#include <features.h>

#include "sys/base.h"

/* clang-format off */
/* Before glibc 2.33, the headers turn fstat into a call with a version number in front. */
#if __GLIBC_PREREQ(2, 33)
#define FSTAT_SYMBOLS(X) X(fstat) X(fstat64)
#else
#define FSTAT_SYMBOLS(X) X(__fxstat) X(__fxstat64)
#endif

/* Those that a signal handler or a vfork child may need, where dlsym is not safe. */
#define EARLY_SYMBOLS(X) \
    X(_exit) X(execve) X(execvpe) X(fexecve) X(sigaction) X(signal) X(close) X(syscall) X(fork) \
    X(fcntl) X(dup2) X(sigaltstack) FSTAT_SYMBOLS(X)

#define LATE_SYMBOLS(X) \
    X(pthread_create) X(pthread_exit) X(pthread_setname_np) X(thrd_create) X(thrd_exit) X(exit) \
    X(daemon) X(forkpty) X(_Fork) X(__sysv_signal) X(sigset) X(siginterrupt) X(_dl_find_object)
/* clang-format on */

enum next {
#define X(name) NEXT_##name,
    EARLY_SYMBOLS(X) LATE_SYMBOLS(X)
#undef X
        NEXT_COUNT
};

void next_resolve_early(void);

/* Before the first thread: once there are two, dlsym could wait for a dlopen that waits for us. */
void next_resolve_all(void);

/* NULL if there is none. Keeps errno. */
void *next_symbol(enum next which);

/* NULL also before start-up: for hooks that an allocator calls while dlsym would call it back. */
void *next_symbol_if_known(enum next which);

#define NEXT(name) ((__typeof__(&name))next_symbol(NEXT_##name))
#define NEXT_IF_KNOWN(name) ((__typeof__(&name))next_symbol_if_known(NEXT_##name))

/* A raw system call's result as libc would return it, with errno set on failure. */
long libc_result(long raw);
