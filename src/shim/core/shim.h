/* shim.h: the state of the shim in one process, and its one lock.
 *
 * Nothing in the core calls malloc or stdio, or changes errno. The lock is taken with signals
 * blocked, and is never held across a call into the host or into libc's stateful parts. */
#pragma once

#include "format/duties.h"
#include "format/row.h"
#include "sys/arena.h"
#include "sys/lock.h"

enum phase {
    PHASE_UNSTARTED,
    PHASE_STARTING,
    PHASE_COUNTING,
    PHASE_EXCLUDED, /* PCSHIM_ONLY leaves this program out */
    PHASE_OFF,      /* the last rows are written, or the shim could not start */
    PHASE_SEALED,   /* a seccomp filter may kill the host for any system call of ours */
};

/* settings, layout and events do not change after start-up. The rest is under the lock. */
struct shim {
    enum phase phase;
    struct lock lock;
    struct arena arena;
    struct settings settings;
    struct layout layout;
    struct process_identity process;
    struct usage reported; /* by this pid so far, before an exec too */
    uint64_t started_ns;   /* when this process's counting began, as shim_now_ns gives it */
    uint64_t monotonic_to_unix_ns;
    uint64_t peak_at_start; /* of its memory; it may be an earlier program's */
    unsigned duties;        /* what pcrun's watcher does for this process */
    bool paused;
    bool perf_forbidden;  /* perf_event_open would kill the host */
    bool seats_forbidden; /* or one of the seat_calls would */
    /* Points to true. The kernel clears it in any forked child, even one that no hook sees, and
     * there perf mappings are gone too: check it before touching one without the lock. */
    const volatile bool *same_process;
    struct event_set events;
};

/* Each page that start-up touches costs every process a fault. */
_Static_assert(offsetof(struct shim, events.events[6]) <= 4096,
               "one page holds the default events");

extern struct shim shim;

static inline enum phase shim_phase(void)
{
    return __atomic_load_n(&shim.phase, __ATOMIC_ACQUIRE);
}

/* Starts the shim if the constructor has yet to, and catches up with a fork that no hook saw.
 * Returns whether it is counting. Not for a signal handler before start-up. */
bool shim_enter(void);

/* Whether it is counting, and the caller is no vfork child, which must leave all state alone. */
bool shim_owns_process(void);

/* Takes the lock and returns true, unless the shim is not counting. */
bool shim_lock(void);
void shim_unlock(void);

/* Unix time that never steps: the monotonic clock plus its offset at start-up. */
uint64_t shim_now_ns(void);

/* Restarts counting in a forked child. Does nothing if that has been done. */
void shim_forked(void);

/* Makes later threads leave perf_event_open alone. Under the lock. */
void shim_forbid_perf(void);
