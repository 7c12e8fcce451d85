#include "tool/watch/watcher.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/duties.h"
#include "format/path.h"
#include "format/tick.h"
#include "perf/sampler.h"
#include "sys/syscall.h"
#include "tool/base/background.h"
#include "tool/base/temporary.h"
#include "tool/watch/energy.h"
#include "tool/watch/families.h"
#include "tool/watch/links.h"
#include "tool/watch/pace.h"
#include "tool/watch/rings.h"

#define SAMPLES_WRITTEN_EVERY_NS (200 * NS_PER_MS)
#define KEEP_UP_EVERY_NS NS_PER_MS

enum { MOST_STARTS = 4 };

static struct watch watch;
static struct roster roster = {.watch = &watch};
static struct links links = {.watch = &watch};
static struct families families;
static struct rings *rings; /* or NULL */
static int poller = -1;
static bool can_scan, is_in_background;
static uint64_t started_ns;

static struct {
    uint64_t scan_ns, tick_ns, settling_ns, samples_ns, keep_up_ns;
} due;

static struct {
    bool gains_privilege;
    struct counters *counters;
    char *mark;
} first_program;

/* The notices come first, so that no pause is heard of only after its samples. */
static void take_what_has_come(bool drains_anyway)
{
    uint64_t until_ns = rings ? clock_kernel_ns() : 0;
    links_receive(&links);
    if (rings && (drains_anyway || rings_are_filling(rings)))
        rings_drain(rings, until_ns);
}

static void keep_up(void)
{
    if (poller < 0 || clock_now_ns() < due.keep_up_ns)
        return;
    take_what_has_come(false);
    due.keep_up_ns = clock_now_ns() + KEEP_UP_EVERY_NS;
}

static void sample_thread(pid_t tid)
{
    static bool has_complained;
    int result = rings ? rings_add_thread(rings, tid) : 0;
    if (result < 0 && !has_complained)
        complain_unless_quiet("thread %d is not sampled, and others may not be: %s", tid,
                              sampling_refusal_text(-result));
    has_complained |= result < 0;
}

/* A launcher may have its ranks started by a service, so that they descend from no member. */
static void on_process(pid_t pid, const struct notice *notice)
{
    bool is_stranger = !is_in_background && notice->process.placement.in_job &&
                       !roster_find(&roster, pid) && !roster_has_ancestor_of(&roster, pid);
    if ((is_stranger || is_in_background) && roster_add(&roster, pid) && is_stranger) {
        struct ids tids = proc_list_threads(pid);
        for (size_t i = 0; i < tids.count; i++)
            sample_thread(tids.list[i]);
        free(tids.list);
    }
    if (rings)
        rings_take_notice(rings, pid, notice);
}

void watcher_create(struct watch plan)
{
    watch = plan;
    watch.events = watch.writer->layout.events;
    watch.keep_up = keep_up;
    can_scan = proc_is_usable();
}

static int need_poller(void)
{
    if (poller < 0)
        poller = epoll_create1(EPOLL_CLOEXEC);
    return poller;
}

bool watcher_prepare_sampling(const struct sampler *sampler, struct text *why)
{
    if (!can_scan) /* each shim then samples its own process */
        return true;
    watch.sampler = sampler;
    rings = rings_open(&watch, &roster, need_poller(), why);
    return rings != NULL;
}

char *watcher_duties(const char *const values[SETTING_COUNT])
{
    if (!can_scan || !(watch.path_start = temporary_try_path("", true))) {
        can_scan = false;
        watcher_stop();
        return NULL;
    }
    unsigned duties = DUTY_ROWS | (watch.settings->interval_ns ? DUTY_INTERVALS : 0) |
                      (rings ? DUTY_SAMPLES : 0) | (watch.settings->energy ? DUTY_ENERGY : 0);
    if (duties != DUTY_ROWS) {
        links.poller = need_poller();
        links.on_process = on_process;
        if (!links_open(&links))
            complain_unless_quiet("cannot make a socket in the temporary folder: %s. Threads get "
                                  "no ticks, and pauses do not stop samples. Set TMPDIR",
                                  error_text(errno));
    }
    struct text text = text_over(must_resize(NULL, 2 * PATH_SIZE, 1), 2 * PATH_SIZE);
    duties_write(&text, duties, values, watch.path_start);
    return text.data;
}

static void scan(void)
{
    descriptors_raise_limit();
    roster_discover(&roster);
    roster_scan(&roster);
    links_scan(&links, 0);
}

static void tick(void)
{
    uint64_t now_ns = clock_now_ns();
    roster_tick(&roster, now_ns);
    links_tick(&links, now_ns);
}

static void settle(void)
{
    unreported_settle(&roster.unreported, &watch);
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
    bool writes_samples = rings && now_ns >= due.samples_ns;
    if (poller >= 0) {
        descriptors_raise_limit();
        if (!links.listener) /* or it would stay readable */
            epoll_wait(poller, (struct epoll_event[64]){0}, 64, 0);
        take_what_has_come(writes_samples);
        links_sweep(&links);
    }
    if (writes_samples) {
        rings_write(rings, false);
        due.samples_ns = now_ns + SAMPLES_WRITTEN_EVERY_NS;
    }
    if (now_ns >= due.tick_ns) {
        uint64_t rest_ns = TICK_REST_PER_WORK * timed(tick);
        due.tick_ns = MAX_OF(tick_end_ns(now_ns, interval_ns), clock_now_ns() + rest_ns);
    }
    if (now_ns >= due.scan_ns) {
        uint64_t work_ns = timed(scan);
        due.scan_ns = pace_next_scan(started_ns, watch.last_find_ns, interval_ns, work_ns);
    }
    if (now_ns >= due.settling_ns && roster.unreported)
        due.settling_ns = pace_next_settling(timed(settle));
    uint64_t energy_due_ns = energy_tend();
    writer_flush(watch.writer);
    return MIN_OF(MIN_OF(due.scan_ns, due.tick_ns), MIN_OF(energy_due_ns, due.samples_ns));
}

static void start_clocks(void)
{
    uint64_t interval_ns = watch.settings->interval_ns;
    started_ns = clock_now_ns();
    due.scan_ns = can_scan ? pace_first_scan(watch.is_attached || first_program.counters) : NEVER;
    due.tick_ns = can_scan && interval_ns ? tick_end_ns(started_ns, interval_ns) : NEVER;
    due.settling_ns = pace_next_settling(0);
    due.samples_ns = rings ? started_ns + SAMPLES_WRITTEN_EVERY_NS : NEVER;
}

/* Until it is collected, /proc still has the last figures of its main thread. */
static void before_reaping(pid_t pid, bool was_killed)
{
    struct member *member =
        can_scan && was_killed ? roster_add(&roster, pid) : roster_find(&roster, pid);
    if (!member || (!was_killed && member->custody != CUSTODY_OF_WATCHER))
        return;
    member->was_killed = was_killed;
    member_scan(member);
    if (was_killed) {
        take_what_has_come(false);
        links_scan(&links, pid);
    }
}

struct chores watcher_chores(void)
{
    return (struct chores){.tend = tend, .before_reaping = before_reaping, .fd = MAX_OF(poller, 0)};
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
    const struct settings *settings = watch.settings;
    bool is_outside =
        obstacle != OBSTACLE_NONE && only_list_matches(settings->only, identity->program);
    first_program.gains_privilege = obstacle == OBSTACLE_PRIVILEGED;
    if (is_outside && !first_program.gains_privilege && !settings->paused && !settings->only)
        families_add_program(&families, watch.events);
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

struct task {
    pid_t pid, tid;
};

static struct task *list_tasks(size_t *count)
{
    struct task *tasks = must_alloc(1, sizeof *tasks);
    *count = 0;
    while (roster_discover(&roster)) /* a child may have a lower id than its parent */
        roster_look_after(&roster, 0);
    for (struct member *member = roster.members; member; member = member->hh.next) {
        struct ids tids = proc_list_threads(member->pid);
        member->is_old = true;
        tasks = must_resize(tasks, *count + tids.count, sizeof *tasks);
        for (size_t i = 0; i < tids.count; i++)
            tasks[(*count)++] = (struct task){member->pid, tids.list[i]};
        free(tids.list);
    }
    return tasks;
}

/* A thread that starts while the events are being opened may or may not inherit them. The last try
 * assumes that it has, which can leave work out but never counts any twice. */
static void open_inherited_events(void)
{
    size_t count, count_after;
    struct task *tasks = list_tasks(&count);
    for (int tries = 1;; tries++) {
        for (const struct task *task = tasks; task < tasks + count; task++) {
            families_add_thread(&families, watch.events, task->pid, task->tid);
            sample_thread(task->tid);
            keep_up();
        }
        struct task *after = list_tasks(&count_after);
        bool is_same = count_after == count && memcmp(after, tasks, count * sizeof *tasks) == 0;
        free(tasks);
        tasks = after;
        count = count_after;
        if (is_same || tries == MOST_STARTS)
            break;
        families_close(&families);
        if (rings)
            rings_drop_threads(rings);
    }
    free(tasks);
}

void watcher_attach(const struct process_identity *processes, size_t count)
{
    descriptors_raise_limit();
    for (size_t i = 0; i < count; i++)
        roster_add(&roster, processes[i].pid);
    open_inherited_events();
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
    return living.count || links.connections;
}

/* A shell ignores SIGINT for a job in the background, whose script still means to stop it so. */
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

static void catch_up(void)
{
    take_what_has_come(true);
    if (rings)
        rings_write(rings, true);
    energy_finish();
}

void watcher_stop(void)
{
    roster_detach(&roster);
    families_close(&families);
    if (rings)
        rings_close(rings);
    rings = NULL;
    writer_flush(watch.writer);
}

void watcher_detach(struct outcome *outcome)
{
    scan();
    enum row_end end = has_work() ? END_DETACH : END_EXIT;
    struct cell cells[EVENTS_MAX] = {0};
    struct timespan whole = {
        .start_ns = started_ns, .wall_ns = clock_now_ns() - started_ns, .cells = cells};
    take_what_has_come(true);
    roster_detach(&roster);
    const struct reported *reported = &watch.reported;
    /* Neither is too much. The counters see all that descends; the clocks need no perf_event. */
    uint64_t counted_ns =
        reported->usage.cpu_ns + growth(reported->enabled_ns, families_take(&families, &whole));
    uint64_t cpu_ns = MAX_OF(counted_ns, roster_cpu_ns(&roster));
    whole.usage = (struct usage){.known = USAGE_CPU, .cpu_ns = cpu_ns};
    whole.notes |= reported->notes & NOTE_MULTIPLEXED;
    remainder_write(watch.writer, &whole, end, reported);
    catch_up();
    watcher_stop();
    outcome->wall_ns = whole.wall_ns;
    outcome->cpu_ns = cpu_ns;
}

static void write_program_s_remainder(const struct child *child)
{
    struct reported reported = unreported_settle(&roster.unreported, &watch);
    uint64_t start_ns = watch.files->not_before_ns;
    struct cell cells[EVENTS_MAX] = {0};
    struct timespan whole = {.start_ns = start_ns,
                             .wall_ns = growth(start_ns, child->started_ns + child->wall_ns),
                             .usage = child->usage,
                             .notes = child->left_running ? NOTE_LEFT_RUNNING : 0,
                             .cells = cells};
    bool is_narrowed = watch.settings->only != NULL; /* the user has left programs out */
    if (is_narrowed) {
        whole.usage = (struct usage){0};
    } else if (!(reported.notes & NOTE_PAUSED) && !watch.settings->paused) {
        families_take(&families, &whole);
        cells_from_usage(&whole, watch.events);
    }
    whole.notes |= families.count ? reported.notes & NOTE_MULTIPLEXED : NOTE_NO_THREAD;
    if (!is_narrowed || child->left_running)
        remainder_write(watch.writer, &whole,
                        WIFSIGNALED(child->wait_status) ? END_SIGNAL : END_EXIT, &reported);
}

struct ids watcher_finish_program(const struct child *child, bool has_reader)
{
    take_what_has_come(false);
    if (can_scan && child->left_running)
        roster_discover(&roster);
    roster_scan(&roster);
    links_scan(&links, 0);
    catch_up();
    if (has_reader)
        write_program_s_remainder(child);
    families_close(&families);
    writer_flush(watch.writer);
    return roster_list_living(&roster);
}

static void take_over(void)
{
    is_in_background = true;
    if (rings)
        rings_map_again(rings);
}

pid_t watcher_go_on_in_background(void)
{
    pid_t pid = links.listener ? background_start(take_over) : -1;
    if (pid < 0)
        watcher_stop();
    if (pid != 0)
        return MAX_OF(pid, 0);
    sigset_t signals = watcher_block_signals();
    watcher_wait(watcher_chores(), &signals, NEVER);
    take_what_has_come(false);
    scan();
    catch_up();
    watcher_stop();
    if (roster.unreported)
        settle();
    temporary_remove();
    _exit(0);
}
