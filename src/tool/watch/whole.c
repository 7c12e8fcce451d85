#include "tool/watch/whole.h"

#include <sys/wait.h>

#include "tool/watch/families.h"
#include "tool/watch/heirs.h"
#include "tool/watch/inbox.h"

static struct families families;

void whole_start_program(const struct watch *watch)
{
    if (!watch->settings->paused && !watch->settings->only)
        families_add_program(&families, watch->events);
}

void whole_finish_program(struct roster *roster, const struct child *child)
{
    const struct watch *watch = roster->watch;
    struct reported reported = unreported_settle(&roster->unreported, watch, true);
    uint64_t start_ns = watch->files->not_before_ns;
    struct cell cells[EVENTS_MAX] = {0};
    struct timespan whole = {.start_ns = start_ns,
                             .wall_ns = growth(start_ns, child->started_ns + child->wall_ns),
                             .usage = child->usage,
                             .notes = child->left_running ? NOTE_LEFT_RUNNING : 0,
                             .cells = cells};
    bool is_narrowed = watch->settings->only != NULL; /* the user has left programs out */
    if (is_narrowed) {
        whole.usage = (struct usage){0};
    } else if (!(reported.notes & NOTE_PAUSED) && !watch->settings->paused) {
        families_take(&families, &whole);
        cells_from_usage(&whole, watch->events);
    }
    whole.notes |= families.count ? reported.notes & NOTE_MULTIPLEXED : NOTE_NO_THREAD;
    if (!is_narrowed || child->left_running)
        remainder_write(watch->writer, &whole,
                        WIFSIGNALED(child->wait_status) ? END_SIGNAL : END_EXIT, &reported);
    families_close(&families);
}

static struct ids list_threads(void *context)
{
    struct roster *roster = context;
    struct ids tids = {0};
    while (roster_discover(roster)) /* a child may have a lower id than its parent */
        roster_look_after(roster, 0);
    for (struct member *member = roster->members; member; member = member->hh.next) {
        member->is_old = true;
        proc_add_threads(&tids, member->pid);
    }
    return tids;
}

static void open_events(void *context, pid_t tid)
{
    const struct roster *roster = context;
    families_add_thread(&families, roster->watch->events, tid);
    inbox_sample_thread(tid);
    inbox_keep_up();
}

static void close_events(void)
{
    families_close(&families);
    inbox_drop_threads();
}

void whole_start_attached(struct roster *roster)
{
    heirs_provide_for((struct bequest){list_threads, open_events, close_events, roster});
}

void whole_finish_attached(const struct roster *roster, struct timespan *whole, enum row_end end)
{
    const struct reported *reported = &roster->watch->reported;
    struct cell cells[EVENTS_MAX] = {0};
    struct timespan rest = {.start_ns = whole->start_ns, .wall_ns = whole->wall_ns, .cells = cells};
    /* Both figures are lower bounds, so the larger is taken. The counters see all descendants, and
     * the processes' clocks work without perf_event. */
    uint64_t counted_ns =
        reported->usage.cpu_ns + growth(reported->enabled_ns, families_take(&families, &rest));
    rest.usage = whole->usage =
        (struct usage){.known = USAGE_CPU, .cpu_ns = MAX_OF(counted_ns, roster_cpu_ns(roster))};
    rest.notes |= reported->notes & NOTE_MULTIPLEXED;
    remainder_write(roster->watch->writer, &rest, end, reported);
    families_close(&families);
}
