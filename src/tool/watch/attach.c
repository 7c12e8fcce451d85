#include "tool/watch/attach.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "format/tick.h"
#include "sys/syscall.h"
#include "tool/watch/families.h"
#include "tool/watch/remainder.h"

#define SHORTEST_REST_NS (10 * NS_PER_MS)
#define LONGEST_REST_NS NS_PER_S

enum {
    REST_PER_WORK = 30, /* scanning takes about 3% of a CPU at most */
    MOST_STARTS = 4,
};

struct attachment {
    struct writer *writer;
    const struct event_set *events;
    pid_t pid;
    uint64_t interval_ns;
    DIR *tasks; /* it stays this process's, even if the pid is reused */
    pid_t *tids;
    size_t tid_count;
    struct watched *threads;
    uint64_t last_serial, started_ns;
    struct families families;
    struct reported reported;
};

static void list_tasks(struct attachment *attachment)
{
    attachment->tid_count = 0;
    rewinddir(attachment->tasks);
    for (struct dirent *entry; (entry = readdir(attachment->tasks));) {
        uint64_t tid;
        if (parse_unsigned(entry->d_name, &tid))
            APPEND_TO(attachment->tids, attachment->tid_count) = (pid_t)tid;
    }
}

static void add_interval(struct attachment *attachment, const struct watched *thread,
                         const struct timespan *span)
{
    uint64_t interval_ns = attachment->interval_ns;
    if (interval_ns)
        writer_add(attachment->writer, &(struct row){.scope = SCOPE_INTERVAL,
                                                     .thread = &thread->identity,
                                                     .span = span,
                                                     .tick = tick_at(span->start_ns, interval_ns)});
}

static void finish_thread(struct attachment *attachment, struct watched *thread, enum row_end end)
{
    struct cell span_cells[EVENTS_MAX], row_cells[EVENTS_MAX];
    struct timespan span = {.cells = span_cells}, row = {.cells = row_cells};
    if (end != END_DETACH)
        watched_settle_end(thread);
    watched_take_span(thread, &span, &row);
    add_interval(attachment, thread, &span);
    writer_add(attachment->writer,
               &(struct row){
                   .scope = SCOPE_THREAD, .thread = &thread->identity, .span = &row, .end = end});
    families_note_row(&attachment->families, &row);
    reported_add(&attachment->reported, attachment->events, &row);
    HASH_DEL(attachment->threads, thread);
    watched_close(thread);
}

static void pick_up_listed_threads(struct attachment *attachment, uint32_t notes)
{
    for (const pid_t *tid = attachment->tids; tid < attachment->tids + attachment->tid_count;
         tid++) {
        struct watched *thread;
        HASH_FIND_INT(attachment->threads, tid, thread);
        if (thread || task_is_over(attachment->pid, *tid) ||
            !(thread = watched_open(attachment->events, attachment->pid, *tid,
                                    attachment->last_serial + 1)))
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
    families_look(&attachment->families);
    HASH_ITER(hh, attachment->threads, thread, next) {
        if (!watched_look(thread)) {
            finish_thread(attachment, thread, END_EXIT);
        } else if (thread->tally->span_start_ns < boundary_ns) {
            struct cell cells[EVENTS_MAX];
            struct timespan span = {.cells = cells};
            watched_take_span(thread, &span, NULL);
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
        families_open(&attachment->families, attachment->events, attachment->pid, attachment->tids,
                      count);
        list_tasks(attachment);
        if (tries == MOST_STARTS || attachment->tid_count == 0 ||
            attachment->tids[attachment->tid_count - 1] == newest)
            break;
        families_close(&attachment->families);
    }
    attachment->started_ns = clock_now_ns();
    pick_up_listed_threads(attachment, 0);
    families_look(&attachment->families);
}

static void finish_counting(struct attachment *attachment, struct outcome *outcome)
{
    look_at_threads(attachment, 0);
    enum row_end end = attachment->threads ? END_DETACH : END_EXIT;
    struct watched *thread, *next;
    HASH_ITER(hh, attachment->threads, thread, next)
        finish_thread(attachment, thread, END_DETACH);
    outcome->wall_ns = clock_now_ns() - attachment->started_ns;

    struct cell cells[EVENTS_MAX];
    struct timespan whole = {
        .start_ns = attachment->started_ns, .wall_ns = outcome->wall_ns, .cells = cells};
    families_take(&attachment->families, &whole);
    families_close(&attachment->families);
    whole.notes |= attachment->reported.notes & NOTE_MULTIPLEXED;
    remainder_write(attachment->writer, &remainder_identity, &whole, end, &attachment->reported);
    writer_flush(attachment->writer);
    outcome->cpu_ns = attachment->reported.usage.cpu_ns;
}

/* Returns when the next scan is due. */
static uint64_t scan(struct attachment *attachment)
{
    uint64_t interval_ns = attachment->interval_ns, now_ns = clock_now_ns();
    uint64_t cpu_before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    look_at_threads(attachment, interval_ns ? tick_start_ns(now_ns, interval_ns) : 0);
    list_tasks(attachment);
    pick_up_listed_threads(attachment, NOTE_LATE_START);
    writer_flush(attachment->writer);
    uint64_t rest_ns = REST_PER_WORK * (sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    uint64_t due_ns = clock_now_ns() + MIN_OF(MAX_OF(rest_ns, SHORTEST_REST_NS), LONGEST_REST_NS);
    return interval_ns ? MIN_OF(due_ns, tick_end_ns(now_ns, interval_ns)) : due_ns;
}

/* Its threads may all be too short-lived for a scan to catch one. */
static bool process_lives(const struct attachment *attachment)
{
    return attachment->threads || attachment->tid_count > 1;
}

static void watch_until_end(struct attachment *attachment, const sigset_t *signals,
                            struct chores chores)
{
    for (uint64_t scan_due_ns = 0;;) {
        if (clock_now_ns() >= scan_due_ns)
            scan_due_ns = scan(attachment);
        if (!process_lives(attachment))
            return;
        uint64_t chores_due_ns = chores.tend(chores.context);
        struct timespec timeout = clock_time_until(MIN_OF(chores_due_ns, scan_due_ns));
        int number = sigtimedwait(signals, NULL, &timeout);
        if (number == SIGINT && isatty(STDERR_FILENO))
            fputc('\n', stderr); /* after the terminal's ^C */
        if (number == SIGTSTP) {
            chores.step_aside();
            raise(SIGSTOP);
        } else if (number > 0) {
            return;
        }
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

bool attach_count(struct writer *writer, uint64_t interval_ns, struct chores chores,
                  struct outcome *outcome)
{
    pid_t pid = writer->process->pid;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    struct attachment attachment = {.writer = writer,
                                    .events = writer->layout.events,
                                    .pid = pid,
                                    .interval_ns = interval_ns,
                                    .tasks = opendir(path)};
    if (!attachment.tasks) {
        complain("cannot count process %d: %s", pid,
                 errno == ENOENT ? "it has ended" : error_text(errno));
        return false;
    }
    sigset_t signals = block_signals();
    raise_descriptor_limit();
    start_counting(&attachment);
    writer_open(writer, SCOPE_THREAD);
    if (isatty(STDERR_FILENO))
        complain_unless_quiet("counting %s (pid %d) until it ends, or until Ctrl-C",
                              writer->process->program, pid);
    watch_until_end(&attachment, &signals, chores);
    finish_counting(&attachment, outcome);
    closedir(attachment.tasks);
    free(attachment.tids);
    return true;
}
