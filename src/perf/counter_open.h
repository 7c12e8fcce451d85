/* counter_open.h: opening groups, for counters.c and for the probing that precedes it. */
#pragma once

#include "perf/counters.h"
#include "sys/syscall.h"

/* A set of events is a bit for each index. */
#define EVENT_BIT(index) (UINT64_C(1) << (index))

/* Removes the lowest event from a set that is not empty, and returns its index. */
static inline int take_event_bit(uint64_t *events)
{
    int index = __builtin_ctzll(*events);
    *events &= *events - 1;
    return index;
}

static inline bool is_denial(int error)
{
    return error == EACCES || error == EPERM;
}

/* perf_event_open for a thread on any CPU. Returns a descriptor or -errno. */
static inline int sys_perf_open(const struct perf_event_attr *attr, pid_t tid, int leader)
{
    return (int)sys_call(SYS_perf_event_open, attr, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

enum event_fault fault_of_error(int error);

/* The events of the set that need a descriptor. */
uint64_t events_to_open(const struct event_set *set);

/* Those of among that are in the same group as the one at index. */
uint64_t events_grouped_with(const struct event_set *set, uint64_t among, int index);

/* A part as a plain counter in the modes that the set allows. */
void counter_attr(struct perf_event_attr *attr, const struct event_set *set,
                  const struct event *event, int part);

/* As counters_open, and stores the errno of each event that fails, if errors is not NULL.
 * With stop_at_denial, returns false at once if an event that includes the kernel is denied. */
bool counters_open_noting(struct counters *counters, const struct event_set *set,
                          struct counters_target target, uint8_t *errors, bool stop_at_denial);
