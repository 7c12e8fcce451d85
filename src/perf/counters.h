/* counters.h: one thread's open events. Everything here is async-signal-safe, and needs under
 * 2 KiB of stack, or 6 KiB in counters_open_first and counters_explain. Calls that open or close
 * are made one at a time in a process. */
#pragma once

#include <sys/types.h>

#include "events/event.h"
#include "sys/usage.h"

/* Raw totals. On a hybrid CPU, value and running_ns are summed over the core types. */
struct count {
    uint64_t value, enabled_ns, running_ns;
};

static inline void count_add(struct count *sum, const struct count *more)
{
    sum->value += more->value;
    sum->enabled_ns += more->enabled_ns;
    sum->running_ns += more->running_ns;
}

/* Every descriptor is opened with this read_format, so a read of a leader gives these uint64_t:
 * the group's size, enabled_ns, running_ns, then a value for the leader and each member in turn. */
#define COUNTERS_READ_FORMAT \
    (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* An enabled time may lag this far behind the CPU time, even if its thread never switched. */
#define HARMLESS_LAG_NS (2 * NS_PER_MS)

/* An enabled time that was read, and the CPU time that it should have covered just afterwards. */
struct counter_mark {
    uint64_t enabled_ns, due_ns;
};

/* One descriptor. A group's members follow their leader. */
struct counter {
    struct kept_fd fd;
    uint8_t event;      /* its index in the set */
    uint8_t group_size; /* in a leader, itself included; 0 in a member */
    bool times_only; /* on a hybrid CPU: its running_ns adds to the event's, its value does not */
    bool only_leads; /* it is `slots`, which the event needs as its leader, and adds nothing */

    /* The rest is for a leader. */
    bool pinned, has_mark;
    ZEROED_PADDING(2);
    uint64_t enabled_ns; /* as last read */
    struct counter_mark mark;
};

struct counters {
    int open_count;
    bool user_only; /* as in the set, or because this process has lost privilege since */
    bool paused;
    pid_t tid;
    uint64_t excused_ns; /* the thread's CPU time before they opened, and in pauses that are over */
    uint64_t paused_at_ns;
    uint8_t faults[EVENTS_MAX]; /* each event's enum event_fault in this thread */
    struct counter open[];
};

struct counters_target {
    pid_t tid; /* 0: the calling thread */
    bool paused;
    bool just_began;    /* it has used next to no CPU time, so its clock need not be read */
    bool inherit;       /* also count the threads and processes that it starts */
    bool start_at_exec; /* stay off until it calls exec */
    uint64_t left_out;  /* a bit for each event that is to get FAULT_DENIED, and no counter */
};

/* The bytes that a struct counters needs for this set. */
size_t counters_size(const struct event_set *set);

/* Opens the set into zeroed counters. An event that fails gets its fault; the rest count.
 * If the kernel may no longer be counted, these counters become user_only. */
void counters_open(struct counters *counters, const struct event_set *set,
                   struct counters_target target);

/* As counters_open, for a process's first thread. What it learns goes into the set (user_only,
 * lasting faults, from_twin, groups that can run), so that later threads make no failing calls. */
void counters_open_first(struct counters *counters, struct event_set *set,
                         struct counters_target target);

/* Fills counts[event] with one read a group. Events whose descriptor the host has closed or reused
 * get FAULT_DESCRIPTOR_LOST, and pinned ones that are off the PMU FAULT_NO_COUNTER or
 * FAULT_STOPPED. An event with a fault, or without a counter, reads as zeros. An event with
 * `repeats` set has no descriptor, and gets the count of the one that it repeats. */
void counters_read(struct counters *counters, const struct event_set *set, struct count *counts);

/* As counters_read, for another process. There a pinned group that lost its place may still read
 * as usual: once its thread has ended, or if the thread only inherited it. */
void counters_read_outside(struct counters *counters, const struct event_set *set,
                           struct count *counts, bool has_surely_run);

/* The events whose counter was off while the thread ran, other than for a pause. usage is the
 * thread's, read after counters_read. A stop that is over is found only if usage has the switches,
 * and if it was longer than they explain. Makes system calls only in case of doubt. */
uint64_t counters_find_stopped(struct counters *counters, const struct usage *usage);

/* Gives these events (a bit for each index) the fault, unless they have one. */
void counters_fail(struct counters *counters, const struct event_set *set, uint64_t events,
                   enum event_fault fault);

/* Gives FAULT_STOPPED to what counters_find_stopped finds, and returns whether there was any. */
bool counters_notice_stops(struct counters *counters, const struct event_set *set,
                           const struct usage *usage);

/* The same for the calling thread's counters, with no doubt or earlier read needed. */
void counters_examine_own(struct counters *counters, const struct event_set *set);

void counters_set_paused(struct counters *counters, bool paused);
void counters_close(struct counters *counters);

/* The time that their threads have spent on a CPU since they opened. */
uint64_t counts_enabled_ns(const struct event_set *set, const struct count *counts);

/* The count to report for a difference of raw totals whose running_ns is not 0: scaled up if it
 * was multiplexed, and by the event's own scale. */
uint64_t count_estimate(const struct event *event, const struct count *delta);

/* The cause of an event's fault on this machine and its cure, as the end of a message:
 * "kernel.perf_event_paranoid is 4. Run: sudo sysctl kernel.perf_event_paranoid=2". */
void counters_explain(const struct event *event, enum event_fault fault, const char *sysfs,
                      struct text *out);
