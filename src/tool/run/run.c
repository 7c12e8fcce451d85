/* run.c: the steps of pcrun, in order. */
#include "tool/run/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/syscall.h"
#include "tool/run/child.h"
#include "tool/run/environment.h"
#include "tool/run/event_check.h"
#include "tool/run/files.h"
#include "tool/run/options.h"
#include "tool/run/outside.h"
#include "tool/run/program.h"

uint64_t run_poll_features(struct run *run)
{
    uint64_t soonest = 0;
    FOR_EACH_IN_TABLE(feature, pcshim_run_features) {
        uint64_t delay = feature->poll ? feature->poll(run) : 0;
        if (delay && (!soonest || delay < soonest))
            soonest = delay;
    }
    return soonest;
}

struct report_request run_request(const struct run *run)
{
    struct report_request request = {.by = run->by,
                                     .format = run->format,
                                     .run = run->process.run,
                                     .not_before_ns = run->started_unix_ns,
                                     .outcome = &run->outcome};
    request.paths = files_find(run, NULL, &request.path_count);
    return request;
}

void run_request_free(struct report_request *request)
{
    files_free_list((char **)request->paths);
}

static bool is_one_of_many_ranks(const struct run *run)
{
    return run->process.placement.ranks > 1;
}

bool run_prints_table(const struct run *run)
{
    if (is_one_of_many_ranks(run) && (run->process.placement.rank > 0 || !run->report_is_temporary))
        return false;
    bool report_is_on_stderr = run->copy_to && strcmp(run->copy_to, OUTPUT_TO_STDERR) == 0;
    return run->by || run->format || (run->settings.log != LOG_QUIET && !report_is_on_stderr);
}

static void identify(struct run *run)
{
    /* Reports keep microseconds, and a row that starts with the run must not seem older. */
    run->started_unix_ns = sys_clock_ns(CLOCK_REALTIME) / NS_PER_US * NS_PER_US;
    identity_set_place(&run->process, run->settings.run);
    if (run->attach_pid)
        identity_read_command(&run->process, run->attach_pid);
    else
        identity_set_command(&run->process, run->argv);
    run->outcome.command = run->process.command;
    run->outcome.wait_status = -1;
    if (run->settings.run || run->process.placement.launched)
        return;
    struct process_identity own = run->process;
    identity_set_process(&own, getpid(), 0, run->started_unix_ns);
    struct text id = TEXT_OVER(run->process.run);
    text_format(&id, "run-%lu-%06lx", run->started_unix_ns / NS_PER_S, own.id & 0xffffff);
}

static int find_program(struct run *run)
{
    if ((run->program_path = program_find(run->argv[0]))) {
        outside_inspect(run);
        return 0;
    }
    bool missing = errno == ENOENT || errno == ENOTDIR;
    complain("cannot run %s: %s", run->argv[0], missing ? "not found" : error_text(errno));
    return missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* The old report goes last, when nothing else can stop the run. */
static bool prepare(struct run *run)
{
    if (!event_check(run) || !files_plan(run) || !environment_build(run))
        return false;
    FOR_EACH_IN_TABLE(feature, pcshim_run_features)
        if (feature->prepare && !feature->prepare(run))
            return false;
    return files_start_afresh(run);
}

static void tell_of_other_ranks(const struct run *run)
{
    if (!is_one_of_many_ranks(run) || run->process.placement.rank > 0 || run->copy_to)
        return;
    if (run->report_is_temporary) {
        run_warn(run,
                 "that is rank 0 of %lu. To see them all, add -o out/ and run 'pcshim report out/'",
                 run->process.placement.ranks);
        return;
    }
    char *path = files_main_path(run);
    run_warn(run,
             "each of the %lu ranks writes its own report. To merge them, run: pcshim report %.*s",
             run->process.placement.ranks, (int)(base_name(path) - path), path);
    free(path);
}

static void present(struct run *run)
{
    FEATURES_CALL(ended, run);
    files_deliver(run);
    if (run_prints_table(run)) {
        /* stderr is unbuffered, and a table should go out in few writes. */
        FILE *out = fdopen(dup(STDERR_FILENO), "w");
        struct report_request request = run_request(run);
        if (out) {
            if (WIFSIGNALED(run->outcome.wait_status) &&
                WTERMSIG(run->outcome.wait_status) == SIGINT && isatty(STDERR_FILENO))
                fputc('\n', out); /* past the terminal's ^C */
            report_print(&request, out);
            fclose(out);
        }
        run_request_free(&request);
    }
    FEATURES_CALL(finish, run);
    tell_of_other_ranks(run);
}

static int count(struct run *run)
{
    int failure = run->attach_pid ? 0 : find_program(run);
    if (failure || !prepare(run))
        return failure ? failure : EXIT_OWN_FAILURE;
    FEATURES_CALL(starting, run);
    if (run->attach_pid)
        return run_attach(run) ? 0 : EXIT_OWN_FAILURE;
    return child_run(run);
}

static int run_main(int argc, char **argv)
{
    static struct run run;
    command_prefix = "pcrun";
    int status = options_read(&run, argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    identify(&run);
    int failure = count(&run);
    if (!failure)
        present(&run);
    files_remove_temporary(&run);
    return failure || run.attach_pid ? failure : child_mirror_status(run.outcome.wait_status);
}

COMMAND(run_command) = {"run", "count every thread of a program (this is pcrun)", run_main};
