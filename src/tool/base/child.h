/* child.h: runs a program so that it behaves as it would in the tool's place. */
#pragma once

#include <signal.h>

#include "sys/usage.h"
#include "tool/base/clock.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

struct child {
    /* The caller sets these. */
    const char *path;
    char *const *argv, *const *environment;
    const sigset_t *mask;
    const int *streams; /* its stdin, stdout and stderr; or NULL for the tool's */
    /* Or NULL. It runs in the child, on the tool's memory and descriptors, so not with streams. */
    void (*before_exec)(void);
    bool adopts_orphans;
    uint64_t linger_ns; /* how long to wait for those, once it has ended */

    pid_t pid;
    int exec_error, wait_status;
    uint64_t started_ns, wall_ns;
    struct usage usage; /* the kernel's totals for it, and for all its descendants that ended */
    bool left_running;
    sigset_t signals_seen;

    sigset_t own_mask;
    struct sigaction own_child_action;
    bool stop_requested;
};

/* Blocks every signal until child_wait returns. False, with errno set, if there is no child. */
bool child_start(struct child *child);

/* Passes signals on to it, until it ends. */
void child_wait(struct child *child, struct chores chores);

/* For a helper's run, after which the signals that ask the tool to end must act on it too. */
void child_raise_endings(const struct child *child);

/* Returns the program's exit code, or dies of its signal. */
int child_mirror_status(int wait_status);
