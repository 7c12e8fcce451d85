/* checks.h: each check's workload, events and expected value. */
#pragma once

#include "events/pmu.h"
#include "tool/cmd/doctor/verify/judge.h"

enum { CHECK_COUNT = 8 };

struct test_bench {
    const char *sysfs;
    const struct pmu *hybrid_core; /* the core type that this process is held to, or NULL */
    struct processes processes;
};

/* False, after a complaint, if a workload could not be run. */
bool checks_run(struct test_bench *bench, struct check checks[CHECK_COUNT]);
