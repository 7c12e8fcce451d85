/* event.h: a list of events, from text to perf_event_attr. No malloc, stdio or locale, except
 * inside libpfm4, which is loaded only for a vendor's name. */
#pragma once

#include <linux/perf_event.h>

#include "events/scan.h"

#define DEFAULT_EVENTS "cycles,instructions,cache-references,cache-misses,branch-misses,page-faults"

enum {
    EVENTS_MAX = 64,
    EVENT_LIST_MAX = 4096, /* bytes */
    EVENT_NAME_SIZE = 160,
    EVENT_PARTS_MAX = 4, /* core types of a hybrid CPU */
};

/* Why an event has no count. */
enum event_fault {
    FAULT_NONE,
    FAULT_UNKNOWN_NAME,
    FAULT_UNSUPPORTED, /* this CPU, hypervisor or kernel does not have it */
    FAULT_DENIED,
    FAULT_KERNEL_ONLY, /* it would always read 0 with the kernel excluded */
    FAULT_NO_DESCRIPTORS,
    FAULT_DESCRIPTOR_LOST,
    FAULT_OPEN_FAILED,
    FAULT_STOPPED,    /* its thread ran while it was off, and not for a pause */
    FAULT_NO_COUNTER, /* it is pinned, and the PMU had no room */
};

/* The figure in the kernel's accounting (sys/usage.h) that means the same as an event. */
enum event_twin {
    TWIN_NONE,
    TWIN_SWITCHES,
    TWIN_FAULTS,
    TWIN_MINOR_FAULTS,
    TWIN_MAJOR_FAULTS,
    TWIN_RUNQUEUE_WAIT,
    TWIN_READ_BYTES,
    TWIN_WRITE_BYTES,
    TWIN_DISK_READ_BYTES,
    TWIN_DISK_WRITE_BYTES,
};

/* Whether perf_event has no counter for it, so that the twin is no mere stand-in. */
static inline bool twin_is_only_source(enum event_twin twin)
{
    return twin >= TWIN_RUNQUEUE_WAIT;
}

enum event_source {
    SOURCE_GENERIC,  /* a name that the kernel itself maps to this CPU */
    SOURCE_PORTABLE, /* one of pcshim's or PAPI's names */
    SOURCE_RAW,
    SOURCE_PMU,
    SOURCE_TRACEPOINT,
    SOURCE_BREAKPOINT,
    SOURCE_VENDOR,
};

/* What lies behind a fault, where the error number does not tell. */
enum event_cause {
    CAUSE_NONE,
    CAUSE_NOT_LISTED,    /* the PMU would open it, but does not list it as implemented */
    CAUSE_NO_EQUIVALENT, /* a portable name with no known event on this CPU */
    CAUSE_NO_LIBPFM,
    CAUSE_NO_TRACEFS,
    CAUSE_WHOLE_MACHINE, /* its PMU counts a socket, not a thread */
    CAUSE_OTHER_CPU,     /* a vendor's event for another model */
    CAUSE_NO_PMU,
    CAUSE_COUNTS_NOTHING, /* its PMU only traces or samples */
    CAUSE_DEAD_PMU,       /* the PMU opens events, and counts not even instructions */
    CAUSE_NO_MODE_FILTER, /* its PMU counts the kernel too, or not at all */
    CAUSE_SECCOMP,
    CAUSE_UNKNOWN_CPU, /* a portable name on a CPU that neither pcshim nor libpfm4 knows */
};

struct event {
    char name[EVENT_NAME_SIZE]; /* its column */
    enum event_fault fault;     /* set if no thread can count it */
    enum event_twin twin;
    bool from_twin;  /* no counter is opened: the twin is the source */
    bool hardware;   /* counted on a core PMU */
    bool never_idle; /* 0 beside real CPU time is no measurement: cycles, or on a partial PMU */
    bool unfiltered; /* the PMU cannot tell user from kernel mode, so the count holds both */

    bool has_mode;       /* a modifier chose the modes, so the set's user_only does not apply */
    bool kernel_only;    /* it never happens in user mode */
    bool any_core;       /* its one part stands for every core type, until events_fit_cores */
    uint8_t source;      /* enum event_source */
    uint8_t cause;       /* enum event_cause */
    uint8_t error;       /* the errno behind the fault, or 0 */
    uint8_t typed_group; /* which {group} of the list it stood in, from 1; or 0 */
    uint8_t group;       /* events with the same number are opened as one group */
    uint8_t repeats;     /* 1 + the index of the event whose counter it shares, or 0 */
    uint8_t partner; /* 1 + the index of an event that a formula of the user's ties it to, or 0 */
    uint8_t timer_parts; /* a bit for each part that only measures time on its core type */
    uint8_t part_cores[EVENT_PARTS_MAX]; /* each part's core type */
    int part_count;
    uint64_t user_read_bit; /* in config1: asks an Arm PMU for user-space reads */
    struct event_scale scale;
    char unit[16];
    char meaning[96]; /* what a portable or vendor's name became */

    struct perf_event_attr only_part; /* where parts points, unless there are several */
    struct perf_event_attr *parts;    /* one for each core type that has the event */
};

/* The event's part for a core type, or -1. */
int event_part_on_core(const struct event *event, int core);

/* Those that count come first; the rest are timer_parts. */
static inline int event_counting_parts(const struct event *event)
{
    return event->part_count - __builtin_popcount(event->timer_parts);
}

/* Whether it counts the thread's own code in user mode. */
static inline bool event_counts_user_mode(const struct event *event)
{
    return event->part_count && !event->parts->exclude_user && !event->parts->exclude_host;
}

/* The kernel counts it without a hardware counter, so it is never multiplexed. */
static inline bool event_is_software(const struct event *event)
{
    uint32_t type = event->parts->type;
    return type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT ||
           type == PERF_TYPE_BREAKPOINT;
}

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static inline void event_lack(struct event *event, enum event_cause cause)
{
    event->fault = FAULT_UNSUPPORTED;
    event->cause = (uint8_t)cause;
}

/* Only a group's leader can be pinned or exclusive. */
static inline bool event_stands_alone(const struct event *event)
{
    return event->parts->pinned || event->parts->exclusive;
}

/* Large, and touched only as far as it is used: keep it static, and never copy it. */
struct event_set {
    int count;
    bool is_default;
    bool user_only;    /* events without a modifier leave out the kernel */
    bool fitted;       /* events_fit_cores has run */
    bool settled;      /* the groups are known to run */
    int core_types;    /* 0 until they have been looked for */
    const char *sysfs; /* the caller's string, which must last until counters_open_first is done */
    struct event events[EVENTS_MAX];
    struct perf_event_attr part_storage[EVENTS_MAX][EVENT_PARTS_MAX];
};

/* Fills a zeroed set from list (NULL: the default events), with sysfs mounted at the given path.
 * Returns 0, or -EINVAL with one line in error. The set is usable even then: an unknown name keeps
 * its column with FAULT_UNKNOWN_NAME, and a list that cannot be read at all gives no events.
 * is_taken, unless NULL, tells which names no event may have. */
int events_parse(struct event_set *set, const char *list, const char *sysfs,
                 bool (*is_taken)(const char *name), struct text *error);

/* Consults sysfs on the core PMUs: gives generic and raw events a part for each core type, and a
 * fault to those that the PMU does not implement. Returns whether any event changed.
 * counters_open_first does this itself; call it only to use the parts directly. */
bool events_fit_cores(struct event_set *set);

/* type=0 config=0x1 config1=0x0 config2=0x0 exclude_user=0 exclude_kernel=0, then whatever else
 * is set. */
void attr_describe(const struct perf_event_attr *attr, struct text *out);

/* One line on what an event became, for -v. */
void event_describe(const struct event *event, struct text *out);

/* A plan is a resolved set as printable text, so that a tree of processes resolves names once. */
enum { EVENT_PLAN_MAX = 64 * 1024 };
void events_write_plan(const struct event_set *set, const char *list, const char *sysfs,
                       struct text *plan);

/* False, with the set still zeroed, if the plan is damaged or for another list, sysfs or boot. */
bool events_read_plan(struct event_set *set, const char *list, const char *sysfs, const char *plan);
