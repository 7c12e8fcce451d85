/* attach.c: pcrun -p. Scans a running process for threads, and writes their rows from outside. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/tick.h"
#include "sys/syscall.h"
#include "tool/attach/remainder.h"
#include "tool/run/appender.h"
#include "tool/run/clock.h"

#define SHORTEST_REST_NS (10 * NS_PER_MS)
#define LONGEST_REST_NS NS_PER_S
#define LEAST_UNATTRIBUTED_NS NS_PER_MS

enum {
    REST_PER_WORK = 30, /* scanning takes about 3% of a CPU at most */
    MOST_STARTS = 4,
};

struct attachment {
    struct run *run;
    DIR *tasks; /* it stays this process's, even if the pid is reused */
    pid_t *tids;
    size_t tid_count, tid_capacity;
    struct watched *threads;
    uint64_t last_serial, started_ns;
    struct remainder remainder;
    struct appender rows, intervals;
};

static void list_tasks(struct attachment *attachment)
{
    attachment->tid_count = 0;
    rewinddir(attachment->tasks);
    for (struct dirent *entry; (entry = readdir(attachment->tasks));) {
        uint64_t tid;
        if (!parse_unsigned(entry->d_name, &tid))
            continue;
        if (attachment->tid_count == attachment->tid_capacity) {
            attachment->tid_capacity = 2 * attachment->tid_capacity + 16;
            attachment->tids =
                must_resize(attachment->tids, attachment->tid_capacity, sizeof(pid_t));
        }
        attachment->tids[attachment->tid_count++] = (pid_t)tid;
    }
}

static void add_interval(struct attachment *attachment, const struct watched *thread,
                         const struct timespan *span)
{
    uint64_t interval_ns = attachment->run->settings.interval_ns;
    if (interval_ns)
        appender_add(&attachment->intervals,
                     &(struct row){.scope = SCOPE_INTERVAL,
                                   .thread = &thread->identity,
                                   .span = span,
                                   .tick = tick_at(span->start_ns, interval_ns)});
}

static void finish_thread(struct attachment *attachment, struct watched *thread, enum row_end end)
{
    struct cell span_cells[EVENTS_MAX], row_cells[EVENTS_MAX];
    struct timespan span = {.cells = span_cells}, row = {.cells = row_cells};
    if (end != END_DETACH)
        watched_settle_end(attachment->run, thread);
    watched_take_span(attachment->run, thread, &span, &row);
    add_interval(attachment, thread, &span);
    appender_add(&attachment->rows,
                 &(struct row){
                     .scope = SCOPE_THREAD, .thread = &thread->identity, .span = &row, .end = end});
    remainder_subtract(&attachment->remainder, attachment->run, &row);
    attachment->run->outcome.cpu_ns += row.usage.cpu_ns;
    HASH_DEL(attachment->threads, thread);
    watched_close(thread);
}

static void pick_up_listed_threads(struct attachment *attachment, uint32_t notes)
{
    for (const pid_t *tid = attachment->tids; tid < attachment->tids + attachment->tid_count;
         tid++) {
        struct watched *thread;
        HASH_FIND_INT(attachment->threads, tid, thread);
        if (thread || task_is_over(attachment->run->attach_pid, *tid) ||
            !(thread = watched_open(attachment->run, *tid, attachment->last_serial + 1)))
            continue;
        attachment->last_serial++;
        thread->notes |= notes;
        HASH_ADD_INT(attachment->threads, identity.tid, thread);
    }
}

/* Threads that began before boundary_ns get an interval; 0 means that no tick is due. */
static void look_at_threads(struct attachment *attachment, uint64_t boundary_ns)
{
    struct watched *thread, *next;
    remainder_look(&attachment->remainder, attachment->run);
    HASH_ITER(hh, attachment->threads, thread, next) {
        if (!watched_look(attachment->run, thread)) {
            finish_thread(attachment, thread, END_EXIT);
        } else if (thread->tally->span_start_ns < boundary_ns) {
            struct cell cells[EVENTS_MAX];
            struct timespan span = {.cells = cells};
            watched_take_span(attachment->run, thread, &span, NULL);
            add_interval(attachment, thread, &span);
        }
    }
}

/* A thread that starts while the counters are being opened may or may not inherit them. The last
 * try assumes that it has, which can leave work out but never counts any twice. */
static void start_counting(struct attachment *attachment)
{
    list_tasks(attachment);
    for (int tries = 1;; tries++) {
        size_t count = attachment->tid_count;
        pid_t newest = count ? attachment->tids[count - 1] : 0;
        remainder_open(&attachment->remainder, attachment->run, attachment->tids, count);
        list_tasks(attachment);
        if (tries == MOST_STARTS || attachment->tid_count == 0 ||
            attachment->tids[attachment->tid_count - 1] == newest)
            break;
        remainder_close(&attachment->remainder);
    }
    attachment->started_ns = clock_now_ns();
    pick_up_listed_threads(attachment, 0);
    remainder_look(&attachment->remainder, attachment->run);
}

static void finish_counting(struct attachment *attachment)
{
    struct run *run = attachment->run;
    look_at_threads(attachment, 0);
    enum row_end end = attachment->threads ? END_DETACH : END_EXIT;
    struct watched *thread, *next;
    HASH_ITER(hh, attachment->threads, thread, next)
        finish_thread(attachment, thread, END_DETACH);
    run->outcome.wall_ns = clock_now_ns() - attachment->started_ns;

    struct cell cells[EVENTS_MAX];
    struct timespan rest = {
        .start_ns = attachment->started_ns, .wall_ns = run->outcome.wall_ns, .cells = cells};
    remainder_take(&attachment->remainder, run, &rest);
    if (rest.usage.cpu_ns > LEAST_UNATTRIBUTED_NS) {
        run->outcome.cpu_ns += rest.usage.cpu_ns;
        appender_add(&attachment->rows, &(struct row){.scope = SCOPE_UNATTRIBUTED,
                                                      .thread = &unattributed_identity,
                                                      .span = &rest,
                                                      .end = end});
    }
    remainder_close(&attachment->remainder);
}

/* Returns when the next scan is due. */
static uint64_t scan(struct attachment *attachment)
{
    uint64_t interval_ns = attachment->run->settings.interval_ns, now_ns = clock_now_ns();
    uint64_t cpu_before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    look_at_threads(attachment, interval_ns ? tick_start_ns(now_ns, interval_ns) : 0);
    list_tasks(attachment);
    pick_up_listed_threads(attachment, NOTE_LATE_START);
    appender_write(&attachment->intervals);
    appender_write(&attachment->rows);
    uint64_t rest_ns = REST_PER_WORK * (sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    uint64_t due_ns = clock_now_ns() + MIN_OF(MAX_OF(rest_ns, SHORTEST_REST_NS), LONGEST_REST_NS);
    return interval_ns ? MIN_OF(due_ns, tick_end_ns(now_ns, interval_ns)) : due_ns;
}

/* Its threads may all be too short-lived for a scan to catch one. */
static bool process_lives(const struct attachment *attachment)
{
    return attachment->threads || attachment->tid_count > 1;
}

static void suspend(struct run *run)
{
    FEATURES_CALL(stopping, run);
    raise(SIGSTOP);
}

static void watch_until_end(struct attachment *attachment, const sigset_t *signals)
{
    for (uint64_t scan_due_ns = 0;;) {
        if (clock_now_ns() >= scan_due_ns)
            scan_due_ns = scan(attachment);
        if (!process_lives(attachment))
            return;
        uint64_t feature_ns = run_poll_features(attachment->run);
        uint64_t scan_ns = clock_delay_until(scan_due_ns);
        struct timespec timeout = timespec_of(feature_ns ? MIN_OF(feature_ns, scan_ns) : scan_ns);
        int number = sigtimedwait(signals, NULL, &timeout);
        if (number == SIGINT && isatty(STDERR_FILENO))
            fputc('\n', stderr); /* after the terminal's ^C */
        if (number == SIGTSTP)
            suspend(attachment->run);
        else if (number > 0)
            return;
    }
}

/* A shell ignores SIGINT for a job in the background, whose script still means to stop it so. */
static sigset_t block_signals(void)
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

/* Each thread takes up to two descriptors an event. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool run_attach(struct run *run)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", run->attach_pid);
    struct attachment attachment = {.run = run,
                                    .tasks = opendir(path),
                                    .rows = {.run = run, .scope = SCOPE_THREAD},
                                    .intervals = {.run = run, .scope = SCOPE_INTERVAL}};
    if (!attachment.tasks) {
        complain("cannot count process %d: %s", run->attach_pid,
                 errno == ENOENT ? "it has ended" : error_text(errno));
        return false;
    }
    sigset_t signals = block_signals();
    raise_descriptor_limit();
    start_counting(&attachment);
    appender_open(&attachment.rows);
    if (isatty(STDERR_FILENO))
        run_warn(run, "counting %s (pid %d) until it ends, or until Ctrl-C", run->process.program,
                 run->attach_pid);
    watch_until_end(&attachment, &signals);
    finish_counting(&attachment);
    appender_close(&attachment.rows);
    appender_close(&attachment.intervals);
    closedir(attachment.tasks);
    free(attachment.tids);
    return true;
}
