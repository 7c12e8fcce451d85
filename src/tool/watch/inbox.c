#include "tool/watch/inbox.h"

#include <sys/epoll.h>

#include "perf/sampler.h"
#include "tool/base/clock.h"
#include "tool/watch/heirs.h"
#include "tool/watch/rings.h"

#define SAMPLES_WRITTEN_EVERY_NS (200 * NS_PER_MS)
#define KEEP_UP_EVERY_NS NS_PER_MS

static struct roster *members;
static struct links links;
static struct rings *rings; /* or NULL */
static int poller;          /* or 0 */
static bool is_in_background;
static uint64_t write_due_ns, keep_up_due_ns;

static int need_poller(struct roster *roster)
{
    members = roster;
    if (!poller)
        poller = epoll_create1(EPOLL_CLOEXEC);
    return poller;
}

bool inbox_open_rings(struct roster *roster, struct text *why)
{
    rings = rings_open(roster->watch, roster, need_poller(roster), why);
    write_due_ns = clock_now_ns() + SAMPLES_WRITTEN_EVERY_NS;
    return rings != NULL;
}

bool inbox_has_rings(void)
{
    return rings != NULL;
}

void inbox_sample_thread(pid_t tid)
{
    static bool has_complained;
    int result = rings ? rings_add_thread(rings, tid) : 0;
    if (result >= 0 || has_complained)
        return;
    complain_unless_quiet("thread %d is not sampled, and others may not be: %s", tid,
                          sampling_refusal_text(-result));
    has_complained = true;
}

void inbox_drop_threads(void)
{
    if (rings)
        rings_drop_threads(rings);
}

static struct ids list_family(void *pid)
{
    return proc_list_family_threads(*(pid_t *)pid);
}

static void sample_thread(void *unused, pid_t tid)
{
    (void)unused;
    inbox_sample_thread(tid);
}

/* A launcher may have its ranks started by a service, so that they descend from no member. */
static void adopt_if_stranger(pid_t pid)
{
    if (roster_find(members, pid) || roster_has_ancestor_of(members, pid) ||
        !roster_add(members, pid) || !rings)
        return;
    heirs_provide_for((struct bequest){list_family, sample_thread, inbox_drop_threads, &pid});
    rings_keep_threads(rings);
}

static void on_process(pid_t pid, const struct notice *notice)
{
    if (is_in_background) /* orphans no longer come to the watcher, and would not be found */
        roster_add(members, pid);
    else if (notice->process.placement.in_job)
        adopt_if_stranger(pid);
    if (rings)
        rings_take_notice(rings, pid, notice);
}

struct links *inbox_links(void)
{
    return &links;
}

bool inbox_open_links(struct roster *roster)
{
    links = (struct links){
        .watch = roster->watch, .poller = need_poller(roster), .on_process = on_process};
    return links_open(&links);
}

int inbox_fd(void)
{
    return MAX_OF(poller, 0);
}

/* The notices come first, so that no pause is heard of only after its samples. */
static void take(bool drains_anyway)
{
    uint64_t until_ns = rings ? clock_kernel_ns() : 0;
    descriptors_raise_limit();
    links_receive(&links);
    if (rings && (drains_anyway || rings_are_filling(rings)))
        rings_drain(rings, until_ns);
}

void inbox_receive(void)
{
    if (poller)
        take(false);
}

void inbox_keep_up(void)
{
    if (!poller || clock_now_ns() < keep_up_due_ns)
        return;
    take(false);
    keep_up_due_ns = clock_now_ns() + KEEP_UP_EVERY_NS;
}

uint64_t inbox_tend(void)
{
    if (!poller)
        return NEVER;
    bool is_write_due = rings && clock_now_ns() >= write_due_ns;
    if (!links.listener) /* or it would stay readable */
        epoll_wait(poller, &(struct epoll_event){0}, 1, 0);
    take(is_write_due);
    links_sweep(&links);
    if (is_write_due) {
        rings_write(rings);
        write_due_ns = clock_now_ns() + SAMPLES_WRITTEN_EVERY_NS;
    }
    return rings ? write_due_ns : NEVER;
}

void inbox_empty(uint64_t cpu_ns)
{
    if (poller)
        take(true);
    if (rings)
        rings_write_account(rings, cpu_ns);
}

void inbox_take_over(void)
{
    is_in_background = true;
    if (rings)
        rings_map_again(rings);
}

void inbox_close(void)
{
    if (rings)
        rings_close(rings);
    rings = NULL;
}
