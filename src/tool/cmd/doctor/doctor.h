/* doctor.h: the parts of pcshim doctor. Each prints its own lines. */
#pragma once

#include "events/pmu.h"
#include "perf/access.h"

struct patient {
    const char *sysfs;
    struct access access;
    struct core_pmus cores;
    bool may_count;       /* some perf_event_open succeeds */
    bool counts_hardware; /* instructions or cycles count */
};

#define NEEDS_ACCESS "needs access to perf_event, above"

enum diagnosis { FACT, WORKS, MISSING };

/* One line: the topic, yes or no, and a text. For MISSING, that gives the cause and the cure. */
void diagnose(const char *topic, enum diagnosis verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void describe_machine(const struct patient *patient);
void examine_counters(struct patient *patient);
void examine_features(const struct patient *patient);
