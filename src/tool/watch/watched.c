#include "tool/watch/watched.h"

#include <stdlib.h>

#include "sys/syscall.h"
#include "tool/base/clock.h"
#include "tool/watch/pace.h"
#include "tool/watch/proc.h"

/* /proc lags behind a running thread by up to a scheduler tick, and never by more than this. */
#define MOST_LAG_NS (20 * NS_PER_MS)

/* Kept files only save time, so they leave the rest of the descriptors to counters. */
#define KEPT_FILES_SHARE 0.25

bool mark_was_touched(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_mtime != 0;
}

static bool kernel_keeps_statistics(void)
{
    struct usage own = {0};
    usage_add_from_proc(&own, 0, sys_gettid(), NULL, USAGE_CPU);
    return own.known & USAGE_CPU;
}

/* A tid passes to another thread when it is reused, and when any but the main one calls exec. */
static bool is_same_thread(const struct watched *thread, const struct usage *now)
{
    return now->cpu_ns >= thread->cpu_at_look_ns &&
           now->cpu_ns - thread->cpu_at_look_ns <=
               2 * (clock_now_ns() - thread->looked_at_ns) + MOST_LAG_NS;
}

static bool has_run(const struct watched *thread, const struct usage *now)
{
    return !(now->known & thread->usage.known & USAGE_CPU) || now->cpu_ns != thread->usage.cpu_ns;
}

/* A thread that has not run has nothing else new either. */
static bool read_usage(const struct watched *thread, unsigned wanted, struct usage *now)
{
    *now = (struct usage){0};
    usage_add_from_proc(now, thread->pid, thread->tid, &thread->files, USAGE_CPU);
    if (!has_run(thread, now)) {
        *now = thread->usage;
        return true;
    }
    usage_add_from_proc(now, thread->pid, thread->tid, &thread->files, wanted);
    /* The statistics of a thread that has yet to run look like none at all. */
    if ((now->known & (USAGE_CPU | USAGE_SWITCHES)) == USAGE_SWITCHES && kernel_keeps_statistics())
        now->known |= USAGE_CPU | USAGE_SPLIT | USAGE_RUNQUEUE;
    unsigned lost_parts = thread->usage.known & wanted & USAGE_USUAL & ~now->known;
    return now->known && !lost_parts && is_same_thread(thread, now);
}

static void take_name_and_seat(struct watched *thread, const struct thread_stat *stat)
{
    memcpy(thread->identity.name, stat->name, sizeof stat->name);
    seat_read(&thread->identity.seat, thread->tid, stat->last_cpu);
}

void watched_read_peak(struct watched *thread)
{
    uint64_t peak_bytes = memory_from_proc(thread->pid, thread->tid, NULL).peak;
    if (peak_bytes)
        thread->peak_bytes = peak_bytes;
}

struct watched *watched_find(const struct watch *watch, pid_t pid, pid_t tid)
{
    struct watched *thread = must_alloc(1, sizeof *thread);
    *thread = (struct watched){.pid = pid, .tid = tid, .identity.tid = tid};
    thread->parts = USAGE_USUAL | events_usage_parts(watch->events);
    snprintf(thread->identity.entry, ENTRY_SIZE, tid == pid ? "main" : "(unknown)");
    /* Once a main thread has ended, only root may open the file of its bytes. */
    usage_files_open(&thread->files, pid, tid, thread->parts & (USAGE_RUNQUEUE | USAGE_IO));
    if (descriptors_are_used_beyond(thread->files.fds[USAGE_FILE_SCHEDSTAT].number,
                                    KEPT_FILES_SHARE))
        usage_files_close(&thread->files);
    struct thread_stat stat;
    struct usage usage;
    if (!read_usage(thread, thread->parts, &usage) || !(usage.known & USAGE_SWITCHES) ||
        !thread_stat_from_proc(&stat, pid, tid)) {
        watched_free(thread);
        return NULL;
    }
    take_name_and_seat(thread, &stat);
    thread->usage = usage;
    thread->cpu_ns = thread->cpu_at_look_ns = usage.cpu_ns;
    thread->was_ending = stat.is_exiting;
    thread->began_ns = task_start_ns(&stat);
    thread->found_at_ns = thread->looked_at_ns = thread->read_at_ns = clock_now_ns();
    return thread;
}

void counters_free(struct counters *counters)
{
    if (counters)
        counters_close(counters);
    free(counters);
}

void watched_free(struct watched *thread)
{
    usage_files_close(&thread->files);
    counters_free(thread->account.counters);
    if (thread->share)
        munmap(thread->share, share_size(thread->account.events));
    free(thread->account.tally);
    free(thread->counts);
    free(thread->head_values);
    free(thread);
}

/* The kernel takes the counters off a thread that gains privilege, and off one that is ending. */
static void notice_stops(struct watched *thread, const struct usage *usage)
{
    struct counters *counters = thread->account.counters;
    /* /proc lags, so only a figure that has moved since they opened is sure to lie after that. */
    if (!counters->excused_ns && !thread->share)
        counters->excused_ns = usage->cpu_ns;
    uint64_t stopped = counters_find_stopped(counters, usage);
    struct thread_stat stat;
    if (stopped && thread_stat_from_proc(&stat, thread->pid, thread->tid) && !stat.is_exiting)
        counters_fail(counters, thread->account.events, stopped, FAULT_STOPPED);
}

static uint64_t read_enabled_ns(const struct watched *thread, struct count *counts)
{
    counters_read_outside(thread->account.counters, thread->account.events, counts, false);
    return counts_enabled_ns(thread->account.events, counts);
}

static uint64_t scheduler_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

/* Where the thread is running, the counters' clock tells how far /proc lags. Elsewhere it is not
 * used, as it runs on through stolen time. False, and nothing is noted, if a shim has come. */
static bool read_counters(struct watched *thread, const struct usage *usage)
{
    const struct event_set *events = thread->account.events;
    struct count counts[EVENTS_MAX], again[EVENTS_MAX];
    uint64_t enabled_ns = read_enabled_ns(thread, counts), cpu_ns = usage->cpu_ns;
    uint64_t gain_ns = growth(counts_enabled_ns(events, thread->counts), enabled_ns);
    if (gain_ns && read_enabled_ns(thread, again) > enabled_ns)
        cpu_ns += MIN_OF(growth(cpu_ns, thread->cpu_ns + gain_ns), scheduler_tick_ns());
    if (mark_was_touched(thread->mark))
        return false;
    thread->cpu_ns = cpu_ns;
    memcpy(thread->counts, counts, (size_t)events->count * sizeof *counts);
    return true;
}

/* The CPU time is one cheap read, and the rest takes twenty times as long. So a thread that keeps
 * running has that read less often as it gets older. */
static bool needs_only_cpu_time(struct watched *thread)
{
    struct usage now = {0};
    if (pace_wants_reading(thread->found_at_ns, thread->read_at_ns))
        return false;
    usage_add_from_proc(&now, thread->pid, thread->tid, &thread->files, USAGE_CPU);
    if (!now.known || now.cpu_ns == thread->cpu_at_look_ns || !is_same_thread(thread, &now))
        return false;
    thread->cpu_at_look_ns = now.cpu_ns;
    return true;
}

static bool read_all(struct watched *thread)
{
    struct usage now;
    if (!read_usage(thread, thread->parts, &now))
        return false;
    if (!has_run(thread, &now))
        return true;
    /* Only a shim knows of its pauses, and tells the watcher at ticks. */
    if (thread->counts && !thread->share)
        notice_stops(thread, &now);
    if (thread->counts && !read_counters(thread, &now))
        return false;
    thread->usage = now;
    thread->cpu_at_look_ns = now.cpu_ns;
    thread->read_at_ns = clock_now_ns();
    struct thread_stat stat;
    if (thread_stat_from_proc(&stat, thread->pid, thread->tid))
        take_name_and_seat(thread, &stat);
    return true;
}

bool watched_look(struct watched *thread, bool is_over)
{
    bool is_there = (!is_over && needs_only_cpu_time(thread)) || read_all(thread);
    if (is_there)
        thread->looked_at_ns = clock_now_ns();
    thread->was_seen_ended = is_there && is_over;
    thread->has_ended = !is_there || is_over;
    if (thread->has_ended)
        usage_files_close(&thread->files);
    return !thread->has_ended;
}

struct usage watched_last_usage(const struct watched *thread, uint64_t cpu_ns)
{
    struct usage usage = thread->usage;
    uint64_t unseen_ns = growth(usage.cpu_ns, cpu_ns);
    usage.user_ns += usage.cpu_ns ? scale_by(unseen_ns, usage.user_ns, usage.cpu_ns) : unseen_ns;
    usage.cpu_ns += unseen_ns;
    return usage;
}

bool watched_glance(struct watched *thread, struct usage *usage)
{
    const struct account *account = &thread->account;
    if (!read_usage(thread, tally_usage_needed(account->events, account->counters->faults), usage))
        return false;
    if (thread->share)
        notice_stops(thread, usage);
    if (!read_counters(thread, usage))
        return false;
    usage->cpu_ns = thread->cpu_ns;
    return true;
}

void watched_read_start(struct watched *thread)
{
    read_enabled_ns(thread, thread->counts);
}

void watched_read_end(struct watched *thread)
{
    uint64_t enabled_ns = counts_enabled_ns(thread->account.events, thread->counts);
    thread->cpu_ns += growth(enabled_ns, read_enabled_ns(thread, thread->counts));
    if (thread->was_seen_ended || thread->cpu_ns < thread->cpu_at_look_ns)
        thread->cpu_ns = thread->cpu_at_look_ns;
}
