/* counter_open.h: opening groups, for counters.c and for the probing that precedes it. */
#pragma once

#include "perf/counters.h"
#include "sys/syscall.h"

/* RISC-V firmware may give an event to one counter only, so that a second one reads 0, and may
 * take mode filters without applying them. */
#ifdef __riscv
#define HAS_RISCV_QUIRKS true
#else
#define HAS_RISCV_QUIRKS false
#endif

/* What COUNTERS_READ_FORMAT gives. */
struct group_reading {
    uint64_t size, enabled_ns, running_ns;
    uint64_t values[EVENTS_MAX];
};

/* A set of events is a bit for each index. */
#define EVENT_BIT(index) (UINT64_C(1) << (index))

/* Removes the lowest event from a set that is not empty, and returns its index. */
static inline int take_event_bit(uint64_t *events)
{
    int index = __builtin_ctzll(*events);
    *events &= *events - 1;
    return index;
}

static inline const struct counter *counters_end(const struct counters *counters)
{
    return counters->open + counters->open_count;
}

static inline uint64_t group_events(const struct counter *leader)
{
    uint64_t events = 0;
    for (int i = 0; i < leader->group_size; i++)
        events |= EVENT_BIT(leader[i].event);
    return events;
}

/* For a leader that is intact. */
void group_set_enabled(const struct counter *leader, bool enabled);

/* Returns the length or -errno. 0 is a pinned group that is off the PMU: its events get a fault. */
long counters_read_leader(struct counters *counters, struct counter *leader,
                          struct group_reading *reading);

/* After the last of the counters has opened. */
void counters_note_start(struct counters *counters, const struct event_set *set,
                         struct counters_target target);

/* An event that repeats another gets its fault. */
void counters_share_faults(struct counters *counters, const struct event_set *set);

static inline bool is_denial(int error)
{
    return error == EACCES || error == EPERM;
}

/* perf_event_open for a thread on any CPU. Returns a descriptor or -errno. */
static inline int sys_perf_open(const struct perf_event_attr *attr, pid_t tid, int leader)
{
    return (int)sys_call(SYS_perf_event_open, attr, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* 0 if it opens on the calling thread, else the errno. */
static inline int perf_open_error(const struct perf_event_attr *attr)
{
    int fd = sys_perf_open(attr, 0, -1);
    return fd < 0 ? -fd : sys_close(fd);
}

/* The kernel checks the flags before all else, so any other answer to bad ones is a filter's. */
static inline bool perf_open_is_filtered(void)
{
    return sys_call(SYS_perf_event_open, NULL, 0, -1, -1, -1L) != -EINVAL;
}

enum event_fault fault_of_error(int error);

/* Whether other threads, and this one later, would meet it too. */
static inline bool fault_lasts(enum event_fault fault)
{
    return fault == FAULT_DENIED || fault == FAULT_UNSUPPORTED;
}

static inline void event_fail(struct event *event, int error)
{
    event->fault = fault_of_error(error);
    event->error = (uint8_t)error;
}

/* The events that need a descriptor and are not software events. */
uint64_t events_on_pmus(const struct event_set *set, bool only_core);

/* Those of among that are in the same group as the one at index. */
uint64_t events_grouped_with(const struct event_set *set, uint64_t among, int index);

/* A part as a plain counter. */
void counter_attr(struct perf_event_attr *attr, const struct event *event, int part,
                  bool user_only);

/* Opens the set in the mode of counters->user_only, and stores the errno of each event that fails,
 * if errors is not NULL. With stop_at_denial, it returns false as soon as an event without a mode
 * of its own is denied. */
bool counters_open_noting(struct counters *counters, const struct event_set *set,
                          struct counters_target target, uint8_t *errors, bool stop_at_denial);
