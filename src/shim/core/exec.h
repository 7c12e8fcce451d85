/* exec.h: what has to happen around any exec. Async-signal-safe, and safe in a vfork child. */
#pragma once

#include "sys/base.h"

/* One of libc's calls, with everything but the environment. */
struct exec_call {
    int (*run)(const struct exec_call *call, char *const *environment);
    const char *path;
    char *const *argv;
    int fd, flags;
};

/* Flushes, and makes the call. Returns only on failure, with the call's errno. */
int exec_with_flush(const struct exec_call *call, char *const *environment);

/* Whether exec is sure to fail. Shells try a whole PATH, and need no rows for each miss. */
bool exec_finds_nothing(const char *path);
