#include "tool/cmd/doctor/verify/checks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "perf/probes.h"
#include "tool/base/message.h"
#include "tool/cmd/doctor/verify/workloads.h"

#define INSTRUCTIONS "instructions:u"

enum { ATTEMPTS = 3, LOOP_INSTRUCTIONS = 100000000, FAULTS = 10000 };

/* Asked first, so that no workload runs in vain and the remark has the cure too. */
static bool can_count(const struct test_bench *bench, struct check *check, const char *event)
{
    struct trial trial;
    trial_run(&trial, event, bench->sysfs);
    if (!trial.counts)
        check_conclude(check, CANNOT_BE_COUNTED, "%s", trial.reason);
    return trial.counts;
}

static bool check_column(struct test_bench *bench, struct check *check,
                         struct experiment experiment, const char *column)
{
    char *report = measure(&bench->processes, experiment);
    if (!report)
        return false;
    judge_count(check, read_column(report, WORKLOAD_THREAD, column));
    free(report);
    return true;
}

static bool check_event(struct test_bench *bench, struct check *check, struct experiment experiment)
{
    return !can_count(bench, check, experiment.events) ||
           check_column(bench, check, experiment, experiment.events);
}

static bool check_instructions(struct test_bench *bench, struct check *check)
{
    *check = (struct check){.label = "instructions", .expected = LOOP_INSTRUCTIONS, .factor = 1.01};
    return check_event(bench, check,
                       (struct experiment){"loop", LOOP_INSTRUCTIONS, INSTRUCTIONS, NULL});
}

static bool check_branches(struct test_bench *bench, struct check *check)
{
    *check =
        (struct check){.label = "branches", .expected = LOOP_INSTRUCTIONS / 2.0, .factor = 1.01};
    return check_event(bench, check,
                       (struct experiment){"loop", LOOP_INSTRUCTIONS, "branches:u", NULL});
}

static bool check_page_faults(struct test_bench *bench, struct check *check)
{
    *check = (struct check){.label = "page faults", .expected = FAULTS, .factor = 1.01};
    return check_event(bench, check, (struct experiment){"faults", FAULTS, "page-faults", NULL});
}

static bool check_cpu_time(struct test_bench *bench, struct check *check)
{
    struct experiment experiment = {"spin", 100 * NS_PER_MS, "page-faults", NULL};
    *check = (struct check){
        .label = "CPU time", .is_time = true, .expected = (double)experiment.size, .factor = 1.03};
    return check_column(bench, check, experiment, "cpu_ns");
}

static struct walk read_walk(char *report, const char *region)
{
    return (struct walk){read_column(report, region, "cache-misses:u"),
                         read_column(report, region, "task-clock").mean};
}

/* Each further line is one miss, at any level. Prefetches and page walks add some, or hide some. */
static bool check_cache_misses(struct test_bench *bench, struct check *check)
{
    enum { LINES = 1 << 17 };
    *check = (struct check){
        .label = "cache misses of a working set", .expected = LINES - SMALL_SET_LINES, .factor = 8};
    if (!can_count(bench, check, "cache-misses:u"))
        return true;
    char *report = measure(&bench->processes,
                           (struct experiment){"walks", LINES, "cache-misses:u,task-clock", NULL});
    if (!report)
        return false;
    judge_walks(check, read_walk(report, SMALL_SET_REGION), read_walk(report, LARGE_SET_REGION));
    free(report);
    return true;
}

/* The kernel rotates at each tick, of 10 ms at most. */
static bool check_estimate(struct test_bench *bench, struct check *check)
{
    uint64_t size = instructions_that_take(400 * NS_PER_MS);
    *check =
        (struct check){.label = "multiplexed estimate", .expected = (double)size, .factor = 1.05};
    if (!can_count(bench, check, INSTRUCTIONS))
        return true;
    int counters = measure_capacity(bench->hybrid_core).offered;
    char *events = NULL;
    for (int copy = 0; copy < MIN_OF(2 * MAX_OF(counters, 1), EVENTS_MAX); copy++)
        must_append(&events, ",", INSTRUCTIONS);
    char *report = measure(&bench->processes, (struct experiment){"loop", size, events, NULL});
    free(events);
    if (!report)
        return false;
    judge_estimate(check, read_column(report, WORKLOAD_THREAD, INSTRUCTIONS));
    free(report);
    return true;
}

static bool check_region(struct test_bench *bench, struct check *check)
{
    *check = (struct check){
        .label = "region read in user space", .expected = LOOP_INSTRUCTIONS, .factor = 1.01};
    if (!can_count(bench, check, INSTRUCTIONS))
        return true;
    char *report = measure(&bench->processes,
                           (struct experiment){"regions", LOOP_INSTRUCTIONS, INSTRUCTIONS, NULL});
    if (!report)
        return false;
    judge_region(check, read_column(report, LOOP_REGION, INSTRUCTIONS),
                 read_column(report, NO_CALLS_REGION, "calls").has_row);
    free(report);
    return true;
}

static bool samples_instructions(const struct test_bench *bench)
{
    struct trial trial;
    trial_run(&trial, INSTRUCTIONS, bench->sysfs);
    return trial.counts && measure_sampling(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
                                            bench->hybrid_core) == 0;
}

/* Not by the timer, whose samples go missing whenever a guest's host is busy. The period is long,
 * so that the kernel does not throttle it, and an interrupt may come late, as QEMU's do. */
static bool check_samples(struct test_bench *bench, struct check *check)
{
    enum { SAMPLES = 50 };
    bool by_hardware = samples_instructions(bench);
    *check =
        (struct check){.label = by_hardware ? "samples of instructions" : "samples of page faults",
                       .expected = SAMPLES,
                       .factor = 1.05};
    if (!can_count(bench, check, "page-faults"))
        return true;
    uint64_t period =
        by_hardware ? instructions_that_take(300 * NS_PER_MS) / SAMPLES : FAULTS / SAMPLES;
    char sample[64];
    snprintf(sample, sizeof sample, "%s@%" PRIu64 ",stack=0",
             by_hardware ? INSTRUCTIONS : "page-faults", period);
    struct experiment experiment = {by_hardware ? "loop" : "faults", SAMPLES * period + period / 2,
                                    "task-clock", sample};
    char *report = measure(&bench->processes, experiment);
    if (!report)
        return false;
    judge_samples(check, read_samples(report, WORKLOAD_THREAD));
    free(report);
    return true;
}

/* A wrong count is tried again: noise from a busy machine passes, and a real fault stays. */
bool checks_run(struct test_bench *bench, struct check checks[CHECK_COUNT])
{
    static bool (*const runners[CHECK_COUNT])(struct test_bench *, struct check *) = {
        check_instructions, check_branches, check_page_faults, check_cpu_time,
        check_cache_misses, check_estimate, check_region,      check_samples};
    for (int i = 0; i < CHECK_COUNT; i++) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            if (!runners[i](bench, &checks[i]))
                return false;
            if (checks[i].verdict != WRONG)
                break;
        }
        bench->processes.done++;
    }
    return true;
}
