/* run.c: the steps of pcrun, in order. run_main at the end is the place to start reading. */
#include "tool/cmd/run/run.h"

#include <sys/wait.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/syscall.h"
#include "tool/base/outbox.h"
#include "tool/base/progress.h"
#include "tool/base/temporary.h"
#include "tool/cmd/command.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"
#include "tool/cmd/run/output.h"
#include "tool/view/live/live.h"
#include "tool/watch/attach.h"
#include "tool/watch/energy.h"
#include "tool/watch/machine.h"
#include "tool/watch/outside.h"
#include "tool/watch/trial.h"

static bool report_is_on_stderr(const struct run *run)
{
    return run->copy_to && strcmp(run->copy_to, OUTPUT_TO_STDERR) == 0;
}

static bool rows_are_kept(const struct run *run)
{
    return !run->report_is_temporary || run->copy_to;
}

static bool format_is_for_people(const struct run *run)
{
    return !run->printing.format || strcasecmp(run->printing.format, "table") == 0;
}

bool run_prints_report(const struct run *run)
{
    const struct placement *place = &run->process.placement;
    const struct print_options *asked = &run->printing;
    if (place->ranks > 1 && (place->rank > 0 || !run->report_is_temporary))
        return false;
    return asked->by || asked->format || asked->columns || asked->sort ||
           (!command_is_quiet && !report_is_on_stderr(run));
}

bool run_prints_table(const struct run *run)
{
    return run_prints_report(run) && format_is_for_people(run);
}

struct print_request run_print_request(const struct run *run)
{
    const char *advice = run->flame_path ? "" : " For their callers, add --flame FILE.svg.";
    return (struct print_request){run->files, run->printing, &run->outcome,
                                  run->report_is_temporary ? advice : NULL};
}

static int find_program(struct run *run)
{
    run->program_path = program_find(run->argv[0]);
    if (!run->program_path) {
        bool missing = errno == ENOENT || errno == ENOTDIR;
        complain("cannot run %s: %s", run->argv[0], missing ? "not found" : error_text(errno));
        return missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    }
    run->traits = program_inspect(run->program_path);
    /* Otherwise it stays for the program's children. These would print a loader error, or would
     * open counters that nothing ever reads. */
    enum obstacle obstacle = run->traits.obstacle;
    run->shim_withheld = run->traits.is_dynamic && obstacle != OBSTACLE_NONE &&
                         obstacle != OBSTACLE_MUSL && obstacle != OBSTACLE_PRIVILEGED;
    identity_set_command(&run->process, run->argv);
    return 0;
}

/* Returns 0, or the status to exit with. */
static int identify(struct run *run)
{
    /* Reports keep microseconds, and a row that starts with the run must not seem older. */
    uint64_t start_ns = clock_now_ns() / NS_PER_US * NS_PER_US;
    identity_set_place(&run->process, run->settings.run);
    if (!run->settings.run && !run->process.placement.launched) {
        struct process_identity own = run->process;
        identity_set_process(&own, getpid(), 0, start_ns);
        struct text id = TEXT_OVER(run->process.run);
        text_format(&id, "run-%lu-%06lx", start_ns / NS_PER_S, own.id & 0xffffff);
    }
    run->writer.process = &run->process;
    run->files = (struct load_request){
        .files.process = &run->process, .run = run->process.run, .not_before_ns = start_ns};
    run->outcome = (struct outcome){.run = run->process.run,
                                    .command = run->process.command,
                                    .wait_status = STILL_RUNNING,
                                    .start_ns = start_ns,
                                    .is_nested = environment_is_within_run(run->process.run),
                                    .only = run->settings.only};
    if (run->attach_pid)
        return attach_identify(&run->process, run->attach_pid, start_ns) ? 0 : EXIT_OWN_FAILURE;
    return find_program(run);
}

static bool check_events(struct run *run)
{
    bool speaks_for_job = !command_is_quiet && run->process.placement.rank == 0;
    struct checked_events checked;
    if (!event_check(&checked, &run->settings,
                     run->strict      ? REFUSE_FAULTS
                     : speaks_for_job ? EXPLAIN_FAULTS
                                      : PASS_OVER_FAULTS))
        return false;
    run->writer.layout = (struct layout){.events = checked.set, .raw = run->settings.raw};
    run->outcome.user_only_reason = checked.user_only_reason;
    return print_options_valid(&run->printing, &run->writer.layout);
}

/* Without -o, only rank 0's report is ever seen. */
static bool prepare_energy(struct run *run)
{
    bool is_seen = run->process.placement.rank == 0 || rows_are_kept(run);
    return !run->settings.energy || !is_seen ||
           energy_watch(&run->writer, &run->settings, run->output_setting, run->strict);
}

/* The old report goes last, when nothing else can stop the run. */
static bool prepare(struct run *run)
{
    return check_events(run) && output_plan(run) && environment_build(run) && prepare_energy(run) &&
           html_prepare(run) && regions_prepare(run) && sampling_prepare(run) &&
           tracing_prepare(run) && output_start_afresh(run);
}

static void start_watching(struct run *run)
{
    const struct placement *place = &run->process.placement;
    /* The shim still gets the setting where it can add to a kept report: in a daemon that outlives
     * pcrun, and on a launcher's other hosts. */
    energy_tend();
    if (run->settings.energy && (run->report_is_temporary || energy_has_failed()))
        environment_set(run, setting_variable(SETTING_ENERGY), NULL);
    if (!run->settings.interval_ns)
        return;
    if (run->report_is_temporary) /* so that any user in the tree can write it */
        writer_open(&run->writer, SCOPE_INTERVAL);
    /* A launcher's terminal is only a pipe to the real one. Lines would spoil a report that a
     * script reads from stderr. */
    bool in_a_pane = stderr_is_a_screen() && !place->launched;
    if (!command_is_quiet && place->rank == 0 &&
        (in_a_pane || (format_is_for_people(run) && !report_is_on_stderr(run))))
        live_start(&run->files, run->settings.interval_ns, in_a_pane);
}

static uint64_t tend(void *unused)
{
    (void)unused;
    uint64_t energy_due_ns = energy_tend(), live_due_ns = live_tend(energy_recent_watts());
    return MIN_OF(energy_due_ns, live_due_ns);
}

static const struct chores chores = {.tend = tend, .step_aside = live_step_aside};

static void stop_watching(struct run *run)
{
    energy_finish();
    writer_flush(&run->writer);
    live_step_aside();
}

/* What came for the program must not end pcrun before its report is out: a launcher's second
 * SIGTERM, or a closed pipe. A Ctrl-C may. Returns the mask as it was. */
static sigset_t block_signals_for_the_end(void)
{
    static const int numbers[] = {SIGPIPE, SIGXFSZ, SIGTERM, SIGHUP};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&blocked, numbers[i]);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    return before;
}

static int count_program(struct run *run)
{
    if (run->traits.obstacle != OBSTACLE_NONE)
        complain_unless_quiet(
            "%s %s. Its totals are counted from outside, with no row for each thread",
            run->process.program, obstacle_text(run->traits.obstacle));
    struct outside outside;
    outside_start(&outside, run->writer.layout.events, run->traits.obstacle);
    sigset_t mask = block_signals_for_the_end();
    struct child child = {.path = run->program_path,
                          .argv = run->argv,
                          .environment = run->environment,
                          .mask = &mask,
                          .adopts_orphans = true,
                          .linger_ns = run->linger_ns};
    if (!child_start(&child)) {
        complain("cannot start %s: %s", run->argv[0], strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    identity_set_process(&run->process, child.pid, getpid(), run->outcome.start_ns);
    child_wait(&child, chores);
    if (child.exec_error) {
        complain("cannot run %s: %s", run->argv[0],
                 child.exec_error == ENOENT ? "its interpreter or loader is missing"
                                            : strerror(child.exec_error));
        return child.exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    }
    stop_watching(run);
    if (rows_are_kept(run) || run_prints_report(run) || run->html_path)
        outside_finish(&outside, &run->writer,
                       (struct tree_end){&child, &run->files, run->settings.only != NULL});
    run->outcome.wait_status = child.wait_status;
    run->outcome.wall_ns = child.wall_ns;
    run->outcome.cpu_ns = child.usage.cpu_ns;
    return 0;
}

static int count_running_process(struct run *run)
{
    if (!attach_count(&run->writer, run->settings.interval_ns, chores, &run->outcome))
        return EXIT_OWN_FAILURE;
    stop_watching(run);
    return 0;
}

static void print_report(const struct run *run)
{
    FILE *out = outbox_stream(); /* a table should go out in few writes */
    int status = run->outcome.wait_status;
    if (!out)
        return;
    if (status != STILL_RUNNING && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT &&
        isatty(STDERR_FILENO))
        fputc('\n', out); /* past the terminal's ^C */
    struct print_request request = run_print_request(run);
    report_print(&request, out);
    fclose(out);
}

static void present(struct run *run)
{
    if (!run->report_is_temporary || run->html_path || !format_is_for_people(run))
        machine_describe(&run->outcome);
    output_finish(run);
    if (run_prints_report(run))
        print_report(run);
    html_finish(run);
    regions_finish(run);
    sampling_finish(run);
    tracing_finish(run);
    output_tell_of_other_ranks(run);
}

static int run_main(int argc, char **argv)
{
    static struct run run;
    command_prefix = "pcrun";
    int status = options_read(&run, argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    outbox_open();
    int failure = identify(&run);
    if (!failure && !prepare(&run))
        failure = EXIT_OWN_FAILURE;
    if (!failure) {
        start_watching(&run);
        failure = run.attach_pid ? count_running_process(&run) : count_program(&run);
    }
    if (!failure)
        present(&run);
    temporary_remove();
    outbox_close();
    return failure || run.attach_pid ? failure : child_mirror_status(run.outcome.wait_status);
}

COMMAND(run_command) = {"run", "count every thread of a program (this is pcrun)", run_main};
