/* clock.h: the tool's time, and the work that is done while it waits. */
#pragma once

#include <signal.h>
#include <sys/stat.h>

#include "sys/base.h"

#define NEVER UINT64_MAX

/* Unix time that never steps, like the shim's. */
uint64_t clock_now_ns(void);

/* The time that the kernel puts in samples. */
uint64_t clock_kernel_ns(void);

uint64_t modified_unix_ns(const struct stat *status);

/* Returns one of these signals, which are blocked; or 0 once the time has come, or fd is readable.
 * info may be NULL, and fd 0 for none. */
int wait_for_signal(const sigset_t *signals, siginfo_t *info, int fd, uint64_t due_ns);

/* All zeros is nothing to do. */
struct chores {
    uint64_t (*tend)(void *context); /* returns when it is next due, or NEVER; may come early */
    void (*step_aside)(void);        /* before the tool stops, as after Ctrl-Z; or NULL */
    void (*before_reaping)(pid_t pid, bool was_killed, uint64_t peak_bytes); /* or NULL */
    int fd; /* tend is also due when this is readable; or 0 */
    void *context;
};
