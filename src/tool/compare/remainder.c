#include "tool/compare/remainder.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sys/env.h"
#include "sys/syscall.h"
#include "tool/compare/sums.h"
#include "tool/run/environment.h"
#include "tool/run/files.h"

#define ORPHAN_PATIENCE_NS NS_PER_S

static bool wanted;

static bool prepare(struct run *run)
{
    wanted = env_get(REMAINDER_VARIABLE) && !run->attach_pid;
    if (wanted) {
        environment_set(run, REMAINDER_VARIABLE, NULL);
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    return true;
}

/* Adds the usage of the processes that outlived the command. False if some still do. */
static bool reap_orphans(struct usage *sum)
{
    uint64_t deadline = sys_clock_ns(CLOCK_MONOTONIC) + ORPHAN_PATIENCE_NS;
    struct rusage rusage;
    for (pid_t pid; (pid = wait4(-1, NULL, WNOHANG, &rusage)) >= 0;) {
        if (pid > 0) {
            struct usage usage;
            usage_from_rusage(&usage, &rusage);
            usage_add(sum, &usage);
        } else if (sys_clock_ns(CLOCK_MONOTONIC) < deadline) {
            sys_sleep_ns(2 * NS_PER_MS);
        } else {
            return false;
        }
    }
    return true;
}

/* Whether the kernel's total for a tree of processes stands for this event. */
static bool kernel_total(const struct event *event, const struct usage *usage, uint64_t *total)
{
    bool minor = event->twin == TWIN_FAULTS || event->twin == TWIN_MINOR_FAULTS;
    bool major = event->twin == TWIN_FAULTS || event->twin == TWIN_MAJOR_FAULTS;
    bool switches = event->twin == TWIN_SWITCHES;
    *total = minor * usage->minor_faults + major * usage->major_faults +
             switches * (usage->voluntary_switches + usage->involuntary_switches);
    return (minor || major || switches) && !event->has_mode && !event->fault;
}

static void append(const struct run *run, const struct thread_identity *who,
                   const struct timespan *span)
{
    if (!files_append_row(
            run, &(struct row){
                     .scope = SCOPE_UNATTRIBUTED, .thread = who, .span = span, .end = END_EXIT}))
        exit(EXIT_OWN_FAILURE);
}

static void append_remainder(const struct run *run, const struct usage *tree)
{
    const struct event_set *set = run->events;
    const char *names[EVENTS_MAX];
    for (int i = 0; i < set->count; i++)
        names[i] = set->events[i].name;
    struct report_request request = run_request(run);
    struct sums rows = sums_of_rows(&request, names, set->count);
    run_request_free(&request);

    struct cell cells[EVENTS_MAX] = {0};
    struct timespan span = {.start_ns = run->started_unix_ns,
                            .usage = usage_since(&rows.usage, tree),
                            .notes = NOTE_NO_THREAD,
                            .cells = cells};
    for (int i = 0; i < set->count && !(rows.notes & NOTE_PAUSED); i++) {
        uint64_t total;
        if (kernel_total(&set->events[i], tree, &total)) {
            cells[i] = (struct cell){.measured = true, .value = growth(rows.events[i], total)};
            span.notes |= NOTE_FROM_RUSAGE;
        }
    }
    span.wall_ns = run->outcome.wall_ns;
    static const struct thread_identity remainder = {
        .serial = UINT64_MAX, .name = "(unattributed)", .entry = REMAINDER_ENTRY};
    append(run, &remainder, &span);
}

static void finish(struct run *run)
{
    if (!wanted || run->outcome.wait_status != 0)
        return;
    struct usage tree;
    usage_from_rusage(&tree, &run->usage);
    bool all_ended = reap_orphans(&tree);
    if (!run->settings.only) /* else the user has chosen to leave programs out */
        append_remainder(run, &tree);
    static const struct thread_identity left_running = {
        .serial = UINT64_MAX - 1, .name = "(unattributed)", .entry = LEFT_RUNNING_ENTRY};
    if (!all_ended)
        append(run, &left_running,
               &(struct timespan){.start_ns = run->started_unix_ns, .notes = NOTE_NO_THREAD});
}

RUN_FEATURE(remainder_row) = {.prepare = prepare, .finish = finish};
