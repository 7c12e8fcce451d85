/* run.c: the steps of pcrun, in order. run_main at the end is the place to start reading. */
#include "tool/cmd/run/run.h"

#include <sys/wait.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/syscall.h"
#include "tool/base/outbox.h"
#include "tool/base/temporary.h"
#include "tool/cmd/command.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"
#include "tool/cmd/run/output.h"
#include "tool/watch/energy.h"
#include "tool/watch/machine.h"
#include "tool/watch/quota.h"
#include "tool/watch/target.h"
#include "tool/watch/trial.h"
#include "tool/watch/waits/waits.h"
#include "tool/watch/watcher.h"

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

bool run_leaves_stderr_to_people(const struct run *run)
{
    return format_is_for_people(run) && !report_is_on_stderr(run);
}

bool run_prints_report(const struct run *run)
{
    const struct placement *place = &run->process.placement;
    const struct print_options *asked = &run->printing;
    if (place->ranks > 1 && (place->rank > 0 || !run->report_is_temporary))
        return false;
    return asked->by || asked->format || asked->columns || asked->sort || asked->top ||
           (!command_is_quiet && !report_is_on_stderr(run));
}

bool run_prints_table(const struct run *run)
{
    return run_prints_report(run) && format_is_for_people(run);
}

struct print_request run_print_request(const struct run *run)
{
    const char *advice = run->flame_path ? "" : " For their callers, add --flame FILE.svg.";
    return (struct print_request){run->files, run->printing, run->metrics, &run->outcome,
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
    /* The shim is withheld where it would cause a loader error, or open counters that nothing ever
     * reads. With the other obstacles it stays, for the program's children. */
    enum obstacle obstacle = run->traits.obstacle;
    run->shim_withheld = run->traits.is_dynamic && obstacle != OBSTACLE_NONE &&
                         obstacle != OBSTACLE_MUSL && obstacle != OBSTACLE_PRIVILEGED;
    identity_set_command(&run->process, run->argv);
    return 0;
}

static int find_targets(struct run *run, uint64_t start_ns)
{
    for (struct process_identity *target = run->targets; target < run->targets + run->target_count;
         target++) {
        pid_t pid = target->pid;
        *target = run->process;
        if (!target_identify(target, pid, start_ns))
            return EXIT_OWN_FAILURE;
    }
    run->process = run->targets[0];
    if (run->follows_tree || run->target_count > 1) /* the remainder is not that process's own */
        identity_set_process(&run->process, run->process.pid, run->process.ppid, start_ns + 1);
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
    return run->target_count ? find_targets(run, start_ns) : find_program(run);
}

static bool check_events(struct run *run)
{
    enum fault_policy policy = PASS_OVER_FAULTS;
    if (run->strict)
        policy = REFUSE_FAULTS;
    else if (!command_is_quiet && run->process.placement.rank == 0)
        policy = EXPLAIN_FAULTS;
    struct checked_events checked;
    if (!event_check(&checked, &run->settings, run->needed.partners, policy))
        return false;
    run->writer.layout = (struct layout){.events = checked.set, .raw = run->settings.raw};
    run->outcome.user_only_reason = checked.user_only_reason;
    return print_options_valid(&run->printing, &run->writer.layout, run->metrics);
}

/* Without -o, only rank 0's report is ever seen. */
static bool prepare_energy(struct run *run)
{
    bool is_seen = run->process.placement.rank == 0 || rows_are_kept(run);
    return !run->settings.energy || !is_seen ||
           energy_watch(&run->writer, &run->settings, run->output_setting, run->strict);
}

/* The old report is cleared last, when nothing else can stop the run. */
static bool prepare(struct run *run)
{
    if (!check_events(run) || !output_plan(run) || !environment_build(run))
        return false;
    watching_prepare(run);
    return prepare_energy(run) && html_prepare(run) && regions_prepare(run) &&
           sampling_prepare(run) && tracing_prepare(run) && output_start_afresh(run);
}

/* A launcher's second SIGTERM, or a closed pipe, must not end pcrun before its report is out. A
 * Ctrl-C may. Returns the mask as it was. */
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
        complain_unless_quiet("%s %s. Its threads are counted from outside", run->process.program,
                              obstacle_text(run->traits.obstacle));
    sigset_t mask = block_signals_for_the_end();
    struct child child = {.path = run->program_path,
                          .argv = run->argv,
                          .environment = run->environment,
                          .mask = &mask,
                          .adopts_orphans = true,
                          .linger_ns = run->linger_ns};
    if (!watcher_start_program(&child, &run->process, run->traits.obstacle, !run->shim_withheld)) {
        complain("cannot start %s: %s", run->argv[0], strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    child_wait(&child, watching_chores());
    if (child.exec_error) {
        complain("cannot run %s: %s", run->argv[0],
                 child.exec_error == ENOENT ? "its interpreter or loader is missing"
                                            : strerror(child.exec_error));
        return child.exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    }
    bool has_reader =
        rows_are_kept(run) || run_prints_report(run) || run->html_path || run->flame_path;
    watching_finish(run, &child, has_reader);
    run->outcome.wait_status = child.wait_status;
    run->outcome.wall_ns = child.wall_ns;
    run->outcome.cpu_ns = child.usage.cpu_ns;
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
    run->outcome.throttling = quota_finish();
    run->outcome.waits_remark = waits_remark();
    if (run->metrics->definitions.count)
        run->outcome.metrics = definitions_as_json(&run->metrics->definitions);
    if (!run->report_is_temporary || run->html_path || !format_is_for_people(run))
        machine_describe(&run->outcome);
    regions_take_hints(run);
    output_finish(run);
    if (run_prints_report(run))
        print_report(run);
    html_finish(run);
    regions_finish(run);
    sampling_finish(run);
    tracing_finish(run);
    output_tell_of_other_ranks(run);
    if (run->last_words && run_prints_table(run))
        complain("%s", run->last_words);
}

/* Nothing of pcrun's own may get these numbers: messages would go into it, and the watcher takes 0
 * for none. The program still finds them closed. */
static void occupy_closed_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            sys_open("/dev/null", O_RDONLY, 0);
}

static int run_main(int argc, char **argv)
{
    static struct run run;
    command_prefix = "pcrun";
    int status = options_read(&run, argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    occupy_closed_standard_descriptors();
    outbox_open();
    int failure = identify(&run);
    if (!failure && !prepare(&run))
        failure = EXIT_OWN_FAILURE;
    if (!failure) {
        watching_start(&run);
        if (run.target_count)
            watching_running_processes(&run);
        else
            failure = count_program(&run);
    }
    if (!failure)
        present(&run);
    if (!run.background_pid)
        temporary_remove();
    outbox_close();
    if (failure)
        return failure;
    return run.target_count ? 0 : child_mirror_status(run.outcome.wait_status);
}

COMMAND(run_command) = {"run", "count every thread of a program (this is pcrun)", run_main};
