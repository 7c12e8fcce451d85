/* watched.c: what pcrun's watcher needs from a process whose intervals or samples it takes. */
#include "record/share.h"
#include "shim/core/collector.h"
#include "shim/core/departure.h"
#include "shim/core/link.h"
#include "shim/core/output.h"
#include "sys/file.h"
#include "sys/syscall.h"

static void tell_of_process(void)
{
    link_send(NOTICE_PROCESS, NULL, NULL, (struct enclosure){0});
}

/* A rank may not descend from pcrun, and then gets its sampling events only on this notice. A child
 * that it forked meanwhile would inherit none. */
static bool start_telling(void)
{
    tell_of_process();
    if (shim.duties & DUTY_SAMPLES && shim.process.placement.launched)
        link_wait_until_heard();
    return link_is_open();
}

static void tell_of_pause(bool paused)
{
    (void)paused;
    if (shim.duties & DUTY_SAMPLES)
        tell_of_process();
}

COLLECTOR(notices) = {
    .start = start_telling, .forked = tell_of_process, .set_paused = tell_of_pause};

COLLECTOR(shares);

static bool start(void)
{
    if (!(shim.duties & DUTY_INTERVALS))
        return false;
    output_open(SCOPE_INTERVAL);
    return true;
}

static struct share *share_of(struct thread *thread)
{
    return *thread_state(thread, &shares);
}

static struct account account_of(const struct thread *thread)
{
    return (struct account){&shim.events, thread->tally, thread->counters};
}

/* The memory is reserved with fallocate. After ftruncate, a touch could end in SIGBUS when memory
 * is full, and a write would show in write-bytes. */
static struct share *map_share(int fd)
{
    size_t size = share_size(&shim.events);
    if (file_reserve(fd, size) < 0 || sys_call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK) < 0)
        return NULL;
    struct share *share = sys_map_shared(fd, size);
    if (share)
        sys_call(SYS_madvise, share, size, MADV_DONTFORK);
    return share;
}

static void unmap_share(struct thread *thread)
{
    if (share_of(thread))
        sys_call(SYS_munmap, share_of(thread), share_size(&shim.events));
    *thread_state(thread, &shares) = NULL;
}

/* A thread that the watcher does not learn of has one interval for its whole life. */
static void thread_start(struct thread *thread)
{
    if (!link_is_open())
        return;
    int fd = (int)sys_call(SYS_memfd_create, "pcshim", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return;
    struct share *share = map_share(fd);
    *thread_state(thread, &shares) = share;
    const struct counters *counters = thread->counters;
    size_t size = sizeof *counters + (size_t)counters->open_count * sizeof *counters->open;
    if (share) {
        share_release(share, account_of(thread));
        if (!link_send(NOTICE_THREAD, &thread->identity, &(struct timespan){.notes = thread->notes},
                       (struct enclosure){counters, size, counters, fd}))
            unmap_share(thread);
    }
    sys_close(fd);
}

static void before_tally(struct thread *thread)
{
    if (share_of(thread))
        share_hold(share_of(thread), account_of(thread));
}

/* Through the watcher, so that it stands after the thread's other intervals. */
static void span(struct thread *thread, const struct timespan *delta)
{
    size_t size = (size_t)shim.events.count * sizeof *delta->cells;
    if (!link_send(NOTICE_SPAN, &thread->identity, delta,
                   (struct enclosure){.bytes = delta->cells, .size = size}))
        output_add_interval(&thread->identity, delta);
}

/* The watcher's descriptors outlive an exec, and must not keep the PMU from the next program. */
static void thread_row(struct thread *thread, enum row_end end)
{
    if (!share_of(thread))
        return;
    if (end == END_EXEC && thread == current_thread)
        counters_set_paused(thread->counters, true);
    if (end != END_EXEC && end != END_DAEMON)
        share_end(share_of(thread));
}

/* Its last interval has been sent, so the row is written at once, before a crash can lose it. */
static void thread_end(struct thread *thread)
{
    unmap_share(thread);
    if (!departure_is_tried())
        output_write();
}

static void release_all(void)
{
    FOR_EACH_THREAD(thread) {
        if (share_of(thread)) {
            counters_set_paused(thread->counters, shim.paused);
            share_release(share_of(thread), account_of(thread));
        }
    }
}

static void set_paused(bool paused)
{
    (void)paused;
    if (!departure_is_tried())
        release_all();
}

COLLECTOR(shares) = {.start = start,
                     .thread_start = thread_start,
                     .before_tally = before_tally,
                     .span = span,
                     .thread_row = thread_row,
                     .thread_end = thread_end,
                     .set_paused = set_paused,
                     .stayed = release_all};
