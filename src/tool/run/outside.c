#include "tool/run/outside.h"

#include <stdlib.h>

#include "tool/run/environment.h"
#include "tool/run/files.h"
#include "tool/run/program.h"

static struct program_traits traits;
static struct counters *counters;

void outside_inspect(struct run *run)
{
    traits = program_inspect(run->program_path);
    /* Otherwise it stays for the program's children. These would print a loader error, or would
     * open counters that nothing ever reads. */
    run->shim_withheld = traits.is_dynamic && traits.obstacle != OBSTACLE_NONE &&
                         traits.obstacle != OBSTACLE_MUSL && traits.obstacle != OBSTACLE_PRIVILEGED;
}

static void starting(struct run *run)
{
    if (traits.uses_asan) /* the program may have its own __asan_default_options */
        environment_append(run, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if (traits.obstacle == OBSTACLE_NONE)
        return;
    run_warn(run, "%s %s. Its totals are counted from outside, with no row for each thread",
             run->process.program, obstacle_text(traits.obstacle));
    counters = must_alloc(counters_size(run->events), 1);
    counters_open(counters, run->events,
                  (struct counters_target){.inherit = true, .start_at_exec = true});
}

/* Children of the program may have taken the shim, and their rows must not count twice. */
static void subtract_rows(const struct run *run, struct timespan *span)
{
    enum { TIMES = 4 };
    const char *names[TIMES + EVENTS_MAX] = {column_table[COLUMN_CPU_NS].name,
                                             column_table[COLUMN_USER_NS].name,
                                             column_table[COLUMN_VOLUNTARY_SWITCHES].name,
                                             column_table[COLUMN_INVOLUNTARY_SWITCHES].name};
    uint64_t sums[TIMES + EVENTS_MAX] = {0};
    for (int i = 0; i < run->events->count; i++)
        names[TIMES + i] = run->events->events[i].name;
    struct report_request request = run_request(run);
    report_sum_columns(&request, names, TIMES + (size_t)run->events->count, sums);
    run_request_free(&request);

    struct usage in_rows = {.cpu_ns = sums[0],
                            .user_ns = sums[1],
                            .voluntary_switches = sums[2],
                            .involuntary_switches = sums[3]};
    span->usage = usage_since(&in_rows, &span->usage);
    for (int i = 0; i < run->events->count; i++)
        span->cells[i].value = growth(sums[TIMES + i], span->cells[i].value);
}

static void ended(struct run *run)
{
    if (!counters)
        return;
    const struct event_set *set = run->events;
    struct count counts[EVENTS_MAX];
    struct cell cells[EVENTS_MAX];
    counters_read(counters, set, counts);
    /* The kernel takes the counters off a process that gains privilege, and they read 0. */
    for (int i = 0; traits.obstacle == OBSTACLE_PRIVILEGED && i < set->count; i++)
        if (!counters->faults[i] && !set->events[i].from_twin)
            counters->faults[i] = FAULT_DENIED;

    struct observation now = {.unix_ns = run->started_unix_ns + run->outcome.wall_ns,
                              .counts = counts,
                              .faults = counters->faults};
    usage_from_rusage(&now.usage, &run->usage);
    struct tally *tally = must_alloc(tally_size(set), 1);
    struct timespan span = {.cells = cells};
    tally_start(tally, set, run->started_unix_ns, &(struct usage){0}, false);
    tally_take_span(tally, set, &now, true, &span);
    tally_take_row(tally, set, &now, &span);
    span.notes |= NOTE_OUTSIDE;
    subtract_rows(run, &span);
    files_append_row(
        run, &(struct row){.scope = SCOPE_UNATTRIBUTED,
                           .thread = &unattributed_identity,
                           .span = &span,
                           .end = WIFSIGNALED(run->outcome.wait_status) ? END_SIGNAL : END_EXIT});
    counters_close(counters);
    free(tally);
    free(counters);
}

RUN_FEATURE(outside) = {.starting = starting, .ended = ended};
