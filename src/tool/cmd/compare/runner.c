#include "tool/cmd/compare/runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/safe_open.h"
#include "sys/syscall.h"
#include "tool/base/message.h"
#include "tool/base/temporary.h"
#include "tool/cmd/compare/process.h"
#include "tool/cmd/compare/words.h"
#include "tool/model/needed_events.h"
#include "tool/watch/program.h"
#include "tool/watch/trial.h"

#define SHELL "/bin/sh"

enum { MOST_SAMPLED_RUNS = 5 };

struct runner {
    const struct plan *plan;
    struct processes processes;
    struct names options;     /* those for pcrun that all runs share */
    char **words[SIDE_COUNT]; /* both NULL where a shell is needed */
    char *scratch;            /* a folder that is yet to be made */
    char *folders[SIDE_COUNT], *sampled_folders[SIDE_COUNT];
    uint64_t series; /* keeps the runs' ids apart from those of other comparisons */
};

/* Tries the listed events, and those that the metrics need. False after a complaint. */
static bool try_events(const struct plan *plan, struct metric_request *metrics, const char *list,
                       enum fault_policy policy)
{
    struct needed_events needed;
    bool fine = needed_events_find(&needed, metrics, list, plan->sysfs, false);
    struct settings settings = {.events = needed.list, .sysfs = plan->sysfs};
    struct checked_events checked;
    fine = fine && (!needed.list || event_check(&checked, &settings, NULL, policy));
    free(needed.list);
    return fine;
}

/* An event that the user has named must count. What would keep a metric empty is only explained,
 * but now, and not after all the runs. */
static bool check_events(const struct plan *plan, const struct quantities *quantities)
{
    char *named = quantities_event_list(quantities, plan, true);
    struct metric_request only_tables = {.tables = plan->metrics->tables};
    bool fine = try_events(plan, &only_tables, *named ? named : NULL, REFUSE_FAULTS);
    free(named);
    return fine && try_events(plan, plan->metrics, plan->events, EXPLAIN_FAULTS);
}

static struct names pcrun_options(const char *events)
{
    struct names options = {0};
    const char *const words[] = {"pcshim", "run", "-q", "--linger=1s", "-e", events};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        names_add(words[i], &options);
    return options;
}

/* Each pcrun works out the metrics' events for itself, and keeps their formulas with its run. */
static void add_metric_options(struct names *options, const struct plan *plan,
                               const struct quantities *quantities)
{
    words_add_metric_options(options, &plan->metric_options);
    for (size_t i = 0; i < quantities->count; i++)
        if (quantities->list[i].is_metric)
            words_add_option(options, "-M", quantities->list[i].name);
}

/* If one command needs a shell, both get one: its cost must not fall on one side. */
static void split_commands(struct runner *runner)
{
    bool direct = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        char **words = runner->words[side] = words_split(runner->plan->operands[side]);
        char *program = words ? program_find(words[0]) : NULL;
        /* --prepare may yet make a missing path. A missing bare name may be a shell's builtin. */
        direct &= program || (words && strchr(words[0], '/'));
        free(program);
    }
    for (int side = 0; side < SIDE_COUNT && !direct; side++) {
        free(runner->words[side]);
        runner->words[side] = NULL;
    }
}

static bool note_entry(const char *name, void *found)
{
    (void)name;
    *(bool *)found = true;
    return false;
}

/* Refuses a folder with files: they would be read as runs of this comparison. */
static bool make_folders(struct runner *runner, char *folders[SIDE_COUNT], const char *ending)
{
    const char *save = runner->plan->save;
    for (int side = 0; side < runner->plan->side_count; side++) {
        const char *parent = save ? save : runner->scratch;
        folders[side] =
            must_format("%s%s%s%s/", parent, parent[strlen(parent) - 1] == '/' ? "" : "/",
                        side_name(side), ending);
        bool in_use = false;
        folder_visit(folders[side], note_entry, &in_use);
        if (in_use) {
            complain("--save: %s holds files already; remove it, or name another folder",
                     folders[side]);
            return false;
        }
        int result = safe_make_parents(folders[side]);
        if (result < 0) {
            complain("cannot make %s: %s", folders[side], error_text(-result));
            return false;
        }
    }
    return true;
}

static bool run_prepare(struct runner *runner, int side)
{
    if (!runner->plan->prepare)
        return true;
    char *title = must_format("--prepare '%s'", runner->plan->prepare);
    char *const argv[] = {"sh", "-c", (char *)runner->plan->prepare, NULL};
    setenv("PCSHIM_SIDE", side_name(side), 1);
    bool fine = processes_run(&runner->processes, SHELL, argv, title);
    unsetenv("PCSHIM_SIDE");
    free(title);
    return fine;
}

static bool run_counted(struct runner *runner, int side, const char *folder, uint64_t number)
{
    const char *command = runner->plan->operands[side];
    char *const by_shell[] = {SHELL, "-c", (char *)command, NULL};
    char *const *words = runner->words[side] ? runner->words[side] : by_shell;
    /* The same length on both sides: the environment's size moves the stack, and with it the
     * counts. */
    char *output = escaped_copy(folder, "%", '%');
    must_append(&output, "", "%04" PRIu64 ".csv", number);
    char *id = must_format("%s-%" PRIx64 "-%04" PRIu64, side_name(side), runner->series, number);
    char *title = runner->plan->side_count == 1
                      ? must_format("the command, '%s',", command)
                      : must_format("the %s command, '%s',", side_name(side), command);
    char *const own[] = {"-o", output, "--run", id, "--"};
    size_t count = 0, shared = runner->options.count;
    while (words[count])
        count++;
    char **argv = must_alloc(shared + COUNT_OF(own) + count + 1, sizeof *argv);
    memcpy(argv, runner->options.items, shared * sizeof *argv);
    memcpy(argv + shared, own, sizeof own);
    memcpy(argv + shared + COUNT_OF(own), words, count * sizeof *argv);

    bool fine = processes_run(&runner->processes, "/proc/self/exe", argv, title);
    free(argv);
    free(title);
    free(id);
    free(output);
    return fine;
}

/* The order is old, new, new, old, so that a steady drift favours neither. */
static bool run_rounds(struct runner *runner, uint64_t rounds, char *const folders[SIDE_COUNT],
                       const char *kind)
{
    char label[64];
    bool fine = true;
    runner->processes.progress.label = label;
    uint64_t sides = (uint64_t)runner->plan->side_count;
    for (uint64_t turn = 0; turn < sides * rounds && fine; turn++) {
        uint64_t round = turn / sides;
        int side = (int)((turn + round) % sides);
        snprintf(label, sizeof label, "%s%s%s %" PRIu64 " of %" PRIu64,
                 sides > 1 ? side_name(side) : "", sides > 1 ? " " : "", kind, round + 1, rounds);
        fine = run_prepare(runner, side) && run_counted(runner, side, folders[side], round + 1);
        runner->processes.done++;
    }
    runner->processes.progress.label = "";
    return fine;
}

/* Whatever else is counted would take counters from the sampler. Stacks are copied only for those
 * who keep the runs, and may want to draw them. */
static bool run_sampled(struct runner *runner, uint64_t rounds)
{
    const struct plan *plan = runner->plan;
    bool wants_stacks = plan->save || strstr(plan->sample, "stack=");
    char *setting = must_format("%s%s", plan->sample, wants_stacks ? "" : ",stack=0");
    names_free(&runner->options);
    runner->options = pcrun_options("page-faults");
    words_add_option(&runner->options, "--sample", setting);
    free(setting);
    runner->series++;
    return run_rounds(runner, rounds, runner->sampled_folders, "sampled run");
}

bool runner_measure(const struct plan *plan, const struct quantities *quantities, runs_reader *read,
                    runs_reader *read_sampled, void *context)
{
    uint64_t sampled = plan->sample ? MIN_OF(plan->runs, MOST_SAMPLED_RUNS) : 0;
    if (!check_events(plan, quantities))
        return false;
    struct runner runner = {.plan = plan, .series = sys_clock_ns(CLOCK_REALTIME) / NS_PER_US};
    char *events = quantities_event_list(quantities, plan, false);
    runner.options = pcrun_options(events);
    add_metric_options(&runner.options, plan, quantities);
    split_commands(&runner);
    processes_begin(&runner.processes,
                    (uint64_t)plan->side_count * (plan->warmups + plan->runs + sampled),
                    plan->show_output);
    runner.scratch = temporary_path("runs", false);
    char *warm = must_format("%s/warm-up/", runner.scratch ? runner.scratch : "");
    bool fine = runner.scratch && make_folders(&runner, runner.folders, "") &&
                (!sampled || make_folders(&runner, runner.sampled_folders, "-sampled")) &&
                run_rounds(&runner, plan->warmups, (char *[]){warm, warm}, "warm-up") &&
                run_rounds(&runner, plan->runs, runner.folders, "run") &&
                (!sampled || run_sampled(&runner, sampled));
    progress_clear(&runner.processes.progress);
    fine = fine && read(runner.folders, context) &&
           (!sampled || read_sampled(runner.sampled_folders, context));
    temporary_remove();
    processes_end(&runner.processes);
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(runner.words[side]);
        free(runner.folders[side]);
        free(runner.sampled_folders[side]);
    }
    free(warm);
    free(runner.scratch);
    free(events);
    names_free(&runner.options);
    return fine;
}
