/* event.h: a list of events, from text to perf_event_attr. No malloc, stdio or locale, except
 * inside libpfm4, which is loaded only for a vendor's name. */
#pragma once

#include <linux/perf_event.h>

#include "sys/text.h"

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
};

/* The figure in the kernel's accounting (sys/usage.h) that means the same as an event. */
enum event_twin {
    TWIN_NONE,
    TWIN_SWITCHES,
    TWIN_FAULTS,
    TWIN_MINOR_FAULTS,
    TWIN_MAJOR_FAULTS,
    TWIN_RUNQUEUE_WAIT,
};

struct event {
    char name[EVENT_NAME_SIZE]; /* its column */
    enum event_fault fault;     /* set if no thread can count it */
    enum event_twin twin;
    bool from_twin;  /* no counter is opened: the twin is the source */
    bool hardware;   /* counted on a core PMU */
    bool never_idle; /* cycles or instructions: 0 beside real CPU time is no measurement */
    int part_count;
    struct perf_event_attr *parts; /* one for each core type that has the event */
};

/* Large, and touched only as far as it is used: keep it static, and never copy it. */
struct event_set {
    int count;
    bool is_default;
    bool user_only; /* events without a modifier leave out the kernel */
    struct event events[EVENTS_MAX];
    struct perf_event_attr part_storage[EVENTS_MAX * EVENT_PARTS_MAX];
};

/* Fills a zeroed set from list (NULL: the default events), with sysfs mounted at the given path.
 * Returns 0, or -EINVAL with one line in error. The set is usable even then: an unknown name keeps
 * its column with FAULT_UNKNOWN_NAME, and a list that cannot be read at all gives no events. */
int events_parse(struct event_set *set, const char *list, const char *sysfs, struct text *error);

/* One line on what an event became, for -v. */
void event_describe(const struct event *event, struct text *out);

/* A plan is a resolved set as printable text, so that a tree of processes resolves names once. */
enum {
    EVENT_PLAN_MAX = 64 * 1024
};
void events_write_plan(const struct event_set *set, const char *list, const char *sysfs,
                       struct text *plan);

/* False, with the set still zeroed, if the plan is damaged or for another list, sysfs or boot. */
bool events_read_plan(struct event_set *set, const char *list, const char *sysfs, const char *plan);
