#include "tool/watch/watcher.h"

#include <stdlib.h>
#include <unistd.h>

#include "format/duties.h"
#include "format/path.h"
#include "format/tick.h"
#include "sys/syscall.h"
#include "tool/base/background.h"
#include "tool/base/temporary.h"
#include "tool/watch/energy.h"
#include "tool/watch/inbox.h"
#include "tool/watch/pace.h"
#include "tool/watch/quota.h"
#include "tool/watch/waits/ledger.h"
#include "tool/watch/waits/waits.h"
#include "tool/watch/whole.h"

static struct watch watch;
static struct roster roster = {.watch = &watch};
static bool can_scan;
static uint64_t started_ns;

static struct {
    uint64_t scan_ns, tick_ns, settling_ns, quota_ns, waits_ns;
} due;

static struct {
    bool gains_privilege;
    struct counters *counters;
    char *mark;
} first_program;

void watcher_create(struct watch plan)
{
    watch = plan;
    watch.events = watch.writer->layout.events;
    watch.keep_up = inbox_keep_up;
    can_scan = proc_is_usable();
}

bool watcher_prepare_sampling(const struct sampler *sampler, struct text *why)
{
    watch.sampler = sampler;
    return !can_scan || inbox_open_rings(&roster, why); /* or each shim samples its own process */
}

char *watcher_duties(const char *const values[SETTING_COUNT])
{
    watch.path_start = can_scan ? temporary_path_for_marks() : NULL;
    if (!watch.path_start) {
        can_scan = false;
        inbox_close();
        return NULL;
    }
    unsigned duties = DUTY_ROWS | (watch.settings->interval_ns ? DUTY_INTERVALS : 0) |
                      (inbox_has_rings() ? DUTY_SAMPLES : 0) |
                      (watch.settings->energy ? DUTY_ENERGY : 0);
    if (duties != DUTY_ROWS && !inbox_open_links(&roster))
        complain_unless_quiet("cannot make a socket in the temporary folder: %s. Threads get no "
                              "ticks, and pauses do not stop samples. Set TMPDIR",
                              error_text(errno));
    struct text text = text_over(must_resize(NULL, 2 * PATH_SIZE, 1), 2 * PATH_SIZE);
    duties_write(&text, duties, values, watch.path_start);
    return text.data;
}

static void scan(void)
{
    descriptors_raise_limit();
    roster_discover(&roster);
    roster_scan(&roster);
    links_scan(inbox_links(), 0);
}

static void tick(void)
{
    uint64_t now_ns = clock_now_ns();
    roster_tick(&roster, now_ns);
    links_tick(inbox_links(), now_ns);
}

static void settle(void)
{
    if (roster.unreported)
        unreported_settle(&roster.unreported, &watch, false);
    ledgers_settle(&watch);
}

/* Scans are too rare for threads that come and go. */
static void look_at_waits(void)
{
    static pid_t newest_ids[2]; /* an id is given out a moment before its thread shows */
    pid_t newest = proc_newest_id();
    if (newest != newest_ids[1])
        scan();
    newest_ids[1] = newest_ids[0];
    newest_ids[0] = newest;
    for (struct member *member = roster.members; member; member = member->hh.next)
        waits_look_at(member);
}

/* Returns the CPU time that it took. */
static uint64_t timed(void (*work)(void))
{
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    work();
    return sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
}

static uint64_t tend(void *unused)
{
    (void)unused;
    uint64_t now_ns = clock_now_ns(), interval_ns = watch.settings->interval_ns;
    uint64_t inbox_due_ns = inbox_tend();
    if (now_ns >= due.tick_ns) {
        uint64_t rest_ns = TICK_REST_PER_WORK * timed(tick);
        due.tick_ns = MAX_OF(tick_end_ns(now_ns, interval_ns), clock_now_ns() + rest_ns);
    }
    if (now_ns >= due.quota_ns) {
        quota_start(watch.writer->process->pid, watch.settings->sysfs);
        due.quota_ns = NEVER;
    }
    if (now_ns >= due.scan_ns) {
        uint64_t work_ns = timed(scan);
        due.scan_ns = pace_next_scan(started_ns, watch.last_find_ns, interval_ns, work_ns);
    }
    if (now_ns >= due.waits_ns)
        due.waits_ns = pace_next_round(timed(look_at_waits));
    if (now_ns >= due.settling_ns && (roster.unreported || ledgers_are_pending()))
        due.settling_ns = pace_next_settling(timed(settle));
    uint64_t energy_due_ns = energy_tend();
    writer_flush(watch.writer);
    uint64_t look_due_ns = MIN_OF(due.scan_ns, due.waits_ns);
    return MIN_OF(MIN_OF(look_due_ns, due.tick_ns), MIN_OF(energy_due_ns, inbox_due_ns));
}

static void start_clocks(void)
{
    uint64_t interval_ns = watch.settings->interval_ns;
    started_ns = clock_now_ns();
    due.scan_ns = can_scan ? pace_first_scan(watch.is_attached || first_program.counters) : NEVER;
    due.tick_ns = can_scan && interval_ns ? tick_end_ns(started_ns, interval_ns) : NEVER;
    due.waits_ns = can_scan && watch.samples_waits ? pace_next_round(0) : NEVER;
    due.settling_ns = pace_next_settling(0);
    due.quota_ns = due.scan_ns; /* a run that is over by then cannot have been throttled */
}

/* Until it is collected, /proc still has the last figures of its main thread. */
static void before_reaping(pid_t pid, bool was_killed, uint64_t peak_bytes)
{
    struct member *member =
        can_scan && was_killed ? roster_add(&roster, pid) : roster_find(&roster, pid);
    if (!member || (!was_killed && member->custody != CUSTODY_OF_WATCHER))
        return;
    member->was_killed = was_killed;
    member_take_final_peak(member, peak_bytes);
    member_scan(member);
    if (was_killed) {
        inbox_receive();
        links_scan(inbox_links(), pid);
    }
}

struct chores watcher_chores(void)
{
    return (struct chores){.tend = tend, .before_reaping = before_reaping, .fd = inbox_fd()};
}

/* It runs in the child, which still shares pcrun's memory and descriptors. The kernel would take
 * the counters off a program that gains privilege, and they would read 0. */
static void before_exec(void)
{
    struct counters_target target = {.paused = watch.settings->paused,
                                     .start_at_exec = true,
                                     .left_out = first_program.gains_privilege ? UINT64_MAX : 0};
    first_program.counters = counters_open_outside(watch.events, target);
    first_program.counters->excused_ns = 0;
    first_program.mark = custody_mark(&watch, sys_getpid());
}

bool watcher_start_program(struct child *child, struct process_identity *identity,
                           enum obstacle obstacle, bool is_preloaded)
{
    bool is_outside =
        obstacle != OBSTACLE_NONE && only_list_matches(watch.settings->only, identity->program);
    first_program.gains_privilege = obstacle == OBSTACLE_PRIVILEGED;
    if (is_outside && !first_program.gains_privilege)
        whole_start_program(&watch);
    child->before_exec = is_outside && can_scan ? before_exec : NULL;
    if (!child_start(child))
        return false;
    identity_set_process(identity, child->pid, getpid(), watch.files->not_before_ns);
    start_clocks();
    roster.may_have_shim = is_preloaded;
    roster_look_after(&roster, child->pid - 1);
    struct member *member =
        child->before_exec && !child->exec_error ? roster_add(&roster, child->pid) : NULL;
    if (member) {
        descriptors_raise_limit();
        member->mark = first_program.mark;
        member_begin_as(member, identity, first_program.counters);
    }
    return true;
}

void watcher_attach(const struct process_identity *processes, size_t count)
{
    descriptors_raise_limit();
    for (size_t i = 0; i < count; i++)
        roster_add(&roster, processes[i].pid);
    whole_start_attached(&roster);
    start_clocks();
    for (size_t i = 0; i < count; i++) {
        struct member *member = roster_find(&roster, processes[i].pid);
        if (member && member->custody == CUSTODY_OPEN)
            member_begin_as(member, &processes[i], NULL);
    }
    roster_scan(&roster);
}

static bool has_work(void)
{
    struct ids living = roster_list_living(&roster);
    free(living.list);
    return living.count || inbox_links()->connections;
}

/* SIGINT is taken even if it is ignored: a shell does that to a background job, whose script may
 * still stop it with kill -INT. */
sigset_t watcher_block_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTSTP);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signals;
}

void watcher_wait(struct chores chores, const sigset_t *signals, uint64_t until_ns)
{
    for (;;) {
        uint64_t due_ns = chores.tend(chores.context);
        if (!has_work() || clock_now_ns() >= until_ns)
            return;
        int number = wait_for_signal(signals, NULL, chores.fd, MIN_OF(due_ns, until_ns));
        if (number == SIGINT && isatty(STDERR_FILENO))
            fputc('\n', stderr); /* after the terminal's ^C */
        if (number == SIGTSTP && chores.step_aside) {
            chores.step_aside();
            raise(SIGSTOP);
        } else if (number && number != SIGTSTP) {
            return;
        }
    }
}

size_t watcher_count_left_out(pid_t pid)
{
    return roster_count_left_out(&roster, pid);
}

static void catch_up(uint64_t cpu_ns)
{
    inbox_empty(cpu_ns);
    energy_finish();
}

void watcher_stop(void)
{
    roster_detach(&roster);
    ledgers_settle(&watch);
    inbox_close();
    writer_flush(watch.writer);
}

void watcher_detach(struct outcome *outcome)
{
    scan();
    enum row_end end = has_work() ? END_DETACH : END_EXIT;
    struct timespan whole = {.start_ns = started_ns, .wall_ns = clock_now_ns() - started_ns};
    catch_up(roster_cpu_ns(&roster));
    roster_detach(&roster);
    whole_finish_attached(&roster, &whole, end);
    watcher_stop();
    outcome->wall_ns = whole.wall_ns;
    outcome->cpu_ns = whole.usage.cpu_ns;
}

struct ids watcher_finish_program(const struct child *child, bool has_reader)
{
    inbox_receive();
    if (can_scan && child->left_running)
        roster_discover(&roster);
    roster_scan(&roster);
    links_scan(inbox_links(), 0);
    catch_up(child->usage.cpu_ns);
    if (has_reader)
        whole_finish_program(&roster, child);
    ledgers_settle(&watch);
    writer_flush(watch.writer);
    return roster_list_living(&roster);
}

pid_t watcher_go_on_in_background(void)
{
    pid_t pid = inbox_links()->listener ? background_start(inbox_take_over) : -1;
    if (pid < 0)
        watcher_stop();
    if (pid != 0)
        return MAX_OF(pid, 0);
    sigset_t signals = watcher_block_signals();
    watcher_wait(watcher_chores(), &signals, NEVER);
    inbox_receive();
    scan();
    catch_up(0);
    watcher_stop();
    settle();
    temporary_remove();
    _exit(0);
}
