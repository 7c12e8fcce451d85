#include "tool/watch/member.h"

#include <stdlib.h>
#include <unistd.h>

#include "sys/syscall.h"
#include "tool/base/clock.h"
#include "tool/watch/pace.h"
#include "tool/watch/proc.h"
#include "tool/watch/unreported.h"
#include "tool/watch/waits/waits.h"

/* A thread that ends this long before its process was not killed with it. */
#define LONGEST_DEATH_NS (5 * NS_PER_S)

#define LONGEST_END_NS (200 * NS_PER_MS) /* of a process that was too brief to be seen before */

#define COARSEST_START_NS (10 * NS_PER_MS) /* as /proc gives it */

/* A shim's threads are looked at only in case it crashes, so a scan takes in only this many. */
enum { MOST_NEW_THREADS_OF_SHIM = 128 };

bool name_is_of_pcrun(const char *name)
{
    return strcmp(name, "pcshim") == 0;
}

struct member *member_create(struct watch *watch, pid_t pid, const struct thread_stat *stat)
{
    struct member *member = must_alloc(1, sizeof *member);
    *member = (struct member){.pid = pid,
                              .watch = watch,
                              .start_ticks = stat->start_ticks,
                              .born_ns = task_start_ns(stat),
                              .identity = *watch->writer->process};
    clock_getcpuclockid(pid, &member->clock);
    member->identity.pid = watch->is_attached ? pid : task_own_id(pid, pid);
    return member;
}

static void begin_waits(struct member *member, struct watched *thread)
{
    if (thread->tid == member->pid)
        member->is_foreign = process_obstacle(member->pid) == OBSTACLE_32_BIT;
    waits_begin(thread, thread->tid != member->pid && !member->is_old);
}

static struct watched *find_thread(struct member *member, pid_t tid)
{
    struct watched *thread = watched_find(member->watch, member->pid, tid);
    if (!thread)
        return NULL;
    thread->process = &member->identity;
    if (member->identity.pid != member->pid)
        thread->identity.tid = task_own_id(member->pid, tid);
    thread->identity.serial = ++member->last_serial;
    HASH_ADD_INT(member->threads, tid, thread);
    if (member->watch->samples_waits)
        begin_waits(member, thread);
    return thread;
}

static void drop_thread(struct member *member, struct watched *thread)
{
    HASH_DEL(member->threads, thread);
    waits_end_thread(thread);
    watched_free(thread);
}

/* A thread that is older than the last listing was dropped by mistake, as for want of descriptors.
 * Its start is in a row already. */
static bool was_listed_before(const struct member *member, const struct watched *thread)
{
    return thread->began_ns + COARSEST_START_NS < member->listed_ns;
}

/* counters are open since its exec, or NULL. */
static void count_thread(struct member *member, pid_t tid, const struct usage *before,
                         struct counters *counters)
{
    struct watch *watch = member->watch;
    struct counting_start start = {counters, before, member->scanned_ns,
                                   !counters && !member->is_old};
    if (!counters)
        start.counters = counters_open_outside(
            watch->events, (struct counters_target){.tid = tid, .paused = watch->settings->paused});
    struct watched *thread = find_thread(member, tid);
    /* A shim touches the mark before it lets any thread start. */
    if (!thread || (!counters && (thread->was_ending || mark_was_touched(member->mark)))) {
        if (thread)
            drop_thread(member, thread);
        counters_free(start.counters);
        return;
    }
    if (member->is_old || was_listed_before(member, thread))
        start.before = NULL;
    thread->mark = tid == member->pid ? member->mark : NULL;
    counting_start(thread, watch, start);
    watch->last_find_ns = thread->looked_at_ns;
}

static void add_thread(struct member *member, pid_t tid, const struct usage *before)
{
    if (member->custody == CUSTODY_OF_WATCHER)
        count_thread(member, tid, before, NULL);
    else
        find_thread(member, tid);
}

void member_begin_as(struct member *member, const struct process_identity *identity,
                     struct counters *counters)
{
    member->identity = *identity;
    member->custody = CUSTODY_OF_WATCHER;
    member->is_as_started = counters != NULL;
    thread_name_from_proc(member->name, member->pid, member->pid);
    count_thread(member, member->pid, &member->counted, counters);
}

/* Where it is not known what a shim has reported, the row starts from the present. */
static const struct usage *usage_before(const struct member *member, const struct verdict *verdict)
{
    const struct usage *handed = &verdict->handover.thread;
    if (member->has_lost_track || verdict->handover.sealed ||
        (member->may_have_had_shim && !verdict->preloads))
        return NULL;
    return handed->cpu_ns > member->counted.cpu_ns ? handed : &member->counted;
}

static void begin_program(struct member *member, const struct thread_stat *stat)
{
    struct watch *watch = member->watch;
    pid_t pid = member->pid;
    thread_name_from_proc(member->name, pid, pid);
    identity_set_process(&member->identity, member->identity.pid, stat->parent, clock_now_ns());
    struct verdict verdict = custody_judge(watch, &member->identity, pid, member->name);
    if (verdict.custody == CUSTODY_OF_WATCHER && !watch->is_attached) {
        /* The shim looks for the mark only after it is mapped, so one sees the other. */
        bool has_shim = !stat->image || custody_finds_shim(pid);
        if (!has_shim) {
            custody_unmark(watch, &member->mark);
            member->mark = custody_mark(watch, member->identity.pid);
        }
        if (has_shim || custody_finds_shim(pid))
            verdict.custody = CUSTODY_OF_SHIM;
    }
    struct thread_stat after;
    if (!thread_stat_from_proc(&after, pid, pid) || after.image != stat->image)
        return; /* an exec came between */
    member->listed_ns = 0;
    member->image = stat->image;
    member->custody = verdict.custody;
    member->last_serial = HASH_COUNT(member->threads);
    if (verdict.custody != CUSTODY_OF_NOBODY && !member->threads)
        add_thread(member, pid, usage_before(member, &verdict));
    member->has_lost_track = false;
    if (stat->image)
        member->may_have_had_shim = verdict.preloads || verdict.custody != CUSTODY_OF_WATCHER;
}

static void finish_thread(struct member *member, struct watched *thread, enum row_end end)
{
    if (thread->counts) {
        counting_finish(thread, member->watch, mark_was_touched(thread->mark) ? END_EXEC : end);
        if (thread->tid == member->pid)
            member->counted = thread->account.tally->at_row_start;
    }
    drop_thread(member, thread);
}

static void end_program(struct member *member, enum row_end end)
{
    /* Any of several may have called exec, and goes on as the main thread with its own times. */
    member->has_lost_track = member->last_serial > 1;
    /* With no shim to make way for, the only thread keeps its counters for the next program. */
    if (member->threads && end == END_EXEC && member->watch->is_attached &&
        !member->has_lost_track) {
        counting_finish(member->threads, member->watch, end);
        waits_end_thread(member->threads);
        if (member->watch->samples_waits)
            begin_waits(member, member->threads);
    } else {
        while (member->threads)
            finish_thread(member, member->threads, end);
    }
    waits_end_program(member);
    member->custody = CUSTODY_OPEN;
    member->is_as_started = false;
    member->read_at_ns = 0;
}

static enum row_end end_of(const struct member *member)
{
    return member->was_killed ? END_SIGNAL : END_EXIT;
}

/* Returns how many are alive. */
static uint64_t look_at_threads(struct member *member, bool is_main_over)
{
    uint64_t alive = 0, now_ns = clock_now_ns();
    struct watched *thread, *next;
    member->has_unread = false;
    HASH_ITER(hh, member->threads, thread, next) {
        member->watch->keep_up();
        if (!thread->has_ended &&
            watched_look(thread, is_main_over && thread->tid == member->pid)) {
            alive++;
            member->has_unread |= watched_has_unread(thread);
        } else if (member->custody == CUSTODY_OF_WATCHER) {
            finish_thread(member, thread, end_of(member));
        } else if (growth(thread->looked_at_ns, now_ns) > LONGEST_DEATH_NS) {
            drop_thread(member, thread);
        }
    }
    return alive;
}

static bool has_new_program(struct member *member, const struct thread_stat *stat)
{
    if (member->custody == CUSTODY_OF_WATCHER && !member->image)
        member->image = stat->image;
    return (stat->image && stat->image != member->image) ||
           (member->custody == CUSTODY_OF_WATCHER && mark_was_touched(member->mark));
}

/* After an exec since the scan began, the threads are the next program's, which will take them in.
 */
static struct ids list_threads_of_program(struct member *member)
{
    struct ids tids = proc_list_threads(member->pid);
    struct thread_stat after;
    if (thread_stat_from_proc(&after, member->pid, member->pid) && has_new_program(member, &after))
        tids.count = 0;
    return tids;
}

static void pick_up_threads(struct member *member)
{
    bool is_counted = member->custody == CUSTODY_OF_WATCHER;
    uint64_t now_ns = clock_now_ns();
    struct ids tids = list_threads_of_program(member);
    for (size_t i = 0, added = 0; i < tids.count; i++) {
        struct watched *thread;
        HASH_FIND_INT(member->threads, &tids.list[i], thread);
        if (thread || tids.list[i] == member->pid)
            continue;
        if (!is_counted && added++ == MOST_NEW_THREADS_OF_SHIM) {
            member->has_unread = true;
            break;
        }
        member->watch->keep_up();
        add_thread(member, tids.list[i], &(struct usage){0});
    }
    member->listed_ns = now_ns;
    free(tids.list);
}

/* Most forks call exec next, and until then look like their parent. A process with no image is in
 * the middle of an exec or of its end, unless only its main thread has ended. */
static bool is_ready_to_judge(const struct member *member, const struct thread_stat *stat)
{
    if (member->is_old || member->was_killed)
        return true;
    if (stat->image || stat->is_hidden)
        return member->is_seen || !stat->is_copy;
    return stat->threads > 1 && growth(member->born_ns, member->scanned_ns) > LONGEST_END_NS;
}

static struct watched *main_thread_of(const struct member *member)
{
    struct watched *thread;
    HASH_FIND_INT(member->threads, &member->pid, thread);
    return thread;
}

/* Drops what it has read if an exec came between, since that is the next program's. */
static void read_peak_and_title(struct member *member)
{
    struct watched *thread = main_thread_of(member);
    struct thread_stat after;
    if (!thread)
        return;
    uint64_t peak_bytes = memory_from_proc(member->pid, member->pid, NULL).peak;
    struct process_identity now = member->identity;
    process_read_title(&now, member->pid, member->name);
    if (!peak_bytes || !thread_stat_from_proc(&after, member->pid, member->pid) ||
        !(after.image || after.is_hidden) || has_new_program(member, &after))
        return;
    thread->peak_bytes = peak_bytes;
    member->identity = now;
    member->read_at_ns = clock_now_ns();
}

void member_take_final_peak(struct member *member, uint64_t peak_bytes)
{
    struct watched *thread = main_thread_of(member);
    struct thread_stat stat;
    if (thread && member->is_as_started && thread_stat_from_proc(&stat, member->pid, member->pid) &&
        !stat.has_reaped && peak_bytes > memory_from_proc(0, 0, NULL).peak)
        thread->peak_bytes = peak_bytes;
}

static void follow(struct member *member, const struct thread_stat *stat)
{
    if (member->custody != CUSTODY_OPEN && has_new_program(member, stat))
        end_program(member, END_EXEC);
    member->is_over = thread_stat_is_over(stat) && stat->threads <= 1;
    if (member->custody == CUSTODY_OPEN && is_ready_to_judge(member, stat))
        begin_program(member, stat);
    if (member->custody == CUSTODY_OPEN || member->custody == CUSTODY_OF_NOBODY)
        return;
    if (pace_wants_reading(member->born_ns, member->read_at_ns))
        read_peak_and_title(member);
    if (look_at_threads(member, thread_stat_is_over(stat)) < stat->threads)
        pick_up_threads(member);
}

bool member_scan(struct member *member)
{
    uint64_t cpu_ns = member->clock ? sys_clock_ns(member->clock) : 0, now_ns = clock_now_ns();
    bool is_unchanged = cpu_ns && cpu_ns == member->cpu_ns && member->is_seen &&
                        member->custody != CUSTODY_OPEN && !member->was_killed &&
                        !member->has_unread;
    struct thread_stat stat;
    if (is_unchanged) {
        for (struct watched *thread = member->threads; thread; thread = thread->hh.next)
            if (!thread->has_ended)
                thread->looked_at_ns = now_ns;
    } else if (!thread_stat_from_proc(&stat, member->pid, member->pid)) {
        return !task_is_over(member->pid, member->pid);
    } else if (stat.start_ticks != member->start_ticks) {
        return false;
    } else {
        if (member->is_old)
            member->cpu_before_ns = cpu_ns;
        member->cpu_ns = MAX_OF(member->cpu_ns, cpu_ns);
        follow(member, &stat);
    }
    member->is_seen = true;
    member->is_old = false;
    member->scanned_ns = now_ns;
    return true;
}

void member_tick(struct member *member, uint64_t now_ns)
{
    if (member->custody != CUSTODY_OF_WATCHER)
        return;
    for (struct watched *thread = member->threads; thread; thread = thread->hh.next) {
        member->watch->keep_up();
        counting_tick(thread, member->watch, now_ns);
    }
}

void member_finish(struct member *member, struct unreported **list, bool is_detached)
{
    is_detached &= !member->is_over;
    if (is_detached && member->custody == CUSTODY_OF_WATCHER)
        read_peak_and_title(member);
    if (member->custody == CUSTODY_OF_SHIM && !is_detached)
        unreported_add(list, member);
    end_program(member, is_detached ? END_DETACH : end_of(member));
    custody_unmark(member->watch, &member->mark);
    free(member);
}
