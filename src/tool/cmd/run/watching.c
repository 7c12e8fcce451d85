/* watching.c: pcrun's steps with its watcher, and the live view. */
#include <stdlib.h>
#include <unistd.h>

#include "sys/env.h"
#include "tool/base/figure.h"
#include "tool/base/progress.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"
#include "tool/view/live/live.h"
#include "tool/watch/energy.h"
#include "tool/watch/watcher.h"

void watching_prepare(struct run *run)
{
    run->writer.setting = run->output_setting;
    run->writer.interval_ns = run->settings.interval_ns;
    watcher_create((struct watch){.writer = &run->writer,
                                  .settings = &run->settings,
                                  .files = &run->files,
                                  .samples_waits = run->samples_waits,
                                  .is_attached = run->target_count > 0,
                                  .follows_children = run->follows_tree || !run->target_count});
}

static void tell_shims_of_watcher(struct run *run)
{
    const char *values[SETTING_COUNT];
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        values[setting] = env_find(run->environment, setting_variable(setting));
    char *duties = watcher_duties(values);
    environment_set(run, setting_variable(SETTING_WATCHER), duties);
    free(duties);
}

void watching_start(struct run *run)
{
    const struct placement *place = &run->process.placement;
    energy_tend();
    /* The shims keep the setting only if they may add to a kept report, on other hosts. */
    if (run->settings.energy && (run->report_is_temporary || energy_has_failed()))
        environment_set(run, setting_variable(SETTING_ENERGY), NULL);
    if (!run->target_count)
        tell_shims_of_watcher(run);
    if (!run->settings.interval_ns)
        return;
    if (run->report_is_temporary) /* so that any user in the tree can write it */
        writer_open(&run->writer, SCOPE_INTERVAL);
    /* A launcher's terminal is only a pipe to the real one. */
    bool in_a_pane = stderr_is_a_screen() && !place->launched;
    if (command_is_quiet || place->rank > 0 || !(in_a_pane || run_leaves_stderr_to_people(run)))
        return;
    live_start(run->writer.layout.events, run->metrics, run->outcome.start_ns,
               run->settings.interval_ns, in_a_pane);
    run->writer.show_interval = live_add;
}

static uint64_t tend(void *unused)
{
    uint64_t now_ns = clock_now_ns(); /* so that a frame never comes before its tick */
    uint64_t watcher_due_ns = watcher_chores().tend(unused);
    uint64_t live_due_ns = live_tend(now_ns, energy_recent_watts());
    return MIN_OF(watcher_due_ns, live_due_ns);
}

struct chores watching_chores(void)
{
    struct chores all = watcher_chores();
    all.tend = tend;
    all.step_aside = live_step_aside;
    return all;
}

static void stop_showing(struct run *run)
{
    run->writer.show_interval = NULL;
    live_step_aside();
}

void watching_finish(struct run *run, const struct child *child, bool has_reader)
{
    enum { MOST_NAMED = 3 };
    stop_showing(run);
    struct ids living = watcher_finish_program(child, has_reader);
    char *text = NULL;
    for (size_t i = 0; i < MIN_OF(living.count, MOST_NAMED); i++) {
        char name[THREAD_NAME_SIZE] = "";
        thread_name_from_proc(name, living.list[i], living.list[i]);
        must_append(&text, ", ", "%s%s [%d]", i ? "" : "still running: ", name, living.list[i]);
    }
    if (living.count > MOST_NAMED)
        must_append(&text, " and ", "%zu more", living.count - MOST_NAMED);
    if (living.count && !run->report_is_temporary)
        run->background_pid = watcher_go_on_in_background();
    else
        watcher_stop();
    if (run->background_pid)
        must_append(&text, ". ", "Process %d goes on watching, and adds to the report",
                    run->background_pid);
    free(living.list);
    run->last_words = text;
}

/* Returns whether there were any. */
static bool tell_of_children(const struct run *run)
{
    size_t all = 0;
    for (size_t i = 0; i < run->target_count && !run->follows_tree && !command_is_quiet; i++) {
        size_t count = watcher_count_left_out(run->targets[i].pid);
        if (count)
            complain("%d has %s, which %s not counted. Add --tree", run->targets[i].pid,
                     figure_counted(count, "child", "children").text, count == 1 ? "is" : "are");
        all += count;
    }
    return all > 0;
}

void watching_running_processes(struct run *run)
{
    sigset_t signals = watcher_block_signals();
    watcher_attach(run->targets, run->target_count);
    uint64_t attached_ns = clock_now_ns();
    writer_open(&run->writer, SCOPE_THREAD);
    bool has_told = tell_of_children(run);
    if (isatty(STDERR_FILENO) && !run->duration_ns)
        complain_unless_quiet("counting %s (pid %d)%s until the end, or until Ctrl-C",
                              run->process.program, run->process.pid,
                              run->target_count > 1 ? " and the others" : "");
    watcher_wait(watching_chores(), &signals,
                 run->duration_ns ? attached_ns + run->duration_ns : NEVER);
    stop_showing(run);
    if (!has_told)
        tell_of_children(run);
    watcher_detach(&run->outcome);
}
