#include "tool/model/causes.h"

#include <inttypes.h>

#include "tool/base/figure.h"
#include "tool/model/spread.h"
#include "tool/model/waits.h"

#define LEAST_SHARE_OF_LIFE 0.2
#define LEAST_THROTTLED_SHARE 0.05

enum { LEAST_SAMPLES = 10, MOST_WAITS = 3, MOST_CROWDS = 2, LEAST_THROTTLED_PERIODS = 2 };

static void find_throttling(struct findings *findings, const struct run_summary *run)
{
    if (!run->outcome)
        return;
    struct throttling seen = run->outcome->throttling;
    if (seen.throttled_periods >= LEAST_THROTTLED_PERIODS &&
        (double)seen.throttled_periods >= LEAST_THROTTLED_SHARE * (double)seen.periods)
        findings_add(findings, "throttled", false,
                     "The cgroup's quota of %.3g CPU%s throttled the run in %s of %s periods.",
                     seen.quota, seen.quota == 1 ? "" : "s",
                     figure_commas(seen.throttled_periods).text, figure_commas(seen.periods).text);
}

/* Free it. */
static char *member_name(const struct crowd *crowd, const struct loaded_row *row)
{
    if (crowd->threads.ranks_differ)
        return must_format("rank %" PRIu64 " [%" PRIu64 "]", row->number[COLUMN_RANK],
                           row->number[COLUMN_TID]);
    return must_format("%s [%" PRIu64 "]", row->text[COLUMN_NAME], row->number[COLUMN_TID]);
}

static void tell_of_crowd(struct findings *findings, const struct run_summary *run,
                          const struct crowd *crowd)
{
    const struct group *threads = &crowd->threads;
    const char *const *text = threads->first->text;
    struct figure busy = figure_percent(life_share(threads, group_weight(threads)));
    char *cpus =
        must_format("%s%s%s", text[COLUMN_ALLOWED_CPUS], run->total.hosts_differ ? " on " : "",
                    run->total.hosts_differ ? text[COLUMN_HOST] : "");
    char *first = member_name(crowd, threads->first), *second = member_name(crowd, crowd->second);
    if (crowd_cpus(crowd) > 1)
        findings_add(findings, "too-few-cpus", false,
                     "%.0f busy threads at a time share %" PRIu64
                     " CPUs (%s), and each ran for %s of its time.",
                     crowd_excess_size(crowd), crowd_cpus(crowd), cpus, busy.text);
    else
        findings_add(
            findings, "shared-cpu", false,
            "%s busy threads are bound to CPU %s, and each ran for %s of its time: %s, %s%s.",
            figure_commas(threads->threads).text, cpus, busy.text, first, second,
            threads->threads > 2 ? " and others" : "");
    free(first);
    free(second);
    free(cpus);
}

static void find_crowds(struct findings *findings, const struct run_summary *run)
{
    size_t limit = findings->count + MOST_CROWDS;
    for (const struct crowd *crowd = run->crowds; crowd && findings->count < limit;
         crowd = crowd->hh.next)
        if (crowd->second && crowd_excess_size(crowd) > 0)
            tell_of_crowd(findings, run, crowd);
}

static bool object_ends_with(const struct group *wait, const char *ending)
{
    return ends_with(wait->first->text[COLUMN_OBJECT], ending);
}

static bool is_for_work(const struct group *wait)
{
    enum wait_kind kind = wait_kind_of(wait);
    return kind == WAIT_CONDITION || kind == WAIT_FUTEX || kind == WAIT_POLL ||
           object_ends_with(wait, OBJECT_LISTENING) || object_ends_with(wait, OBJECT_EMPTY);
}

/* In many pools one worker waits for work while it holds a lock, and the rest queue behind it. */
static bool queues_for_work(const struct run_summary *run, const struct group *lock)
{
    const struct group *pool = lock->waiters;
    double idle_ns = 0, one_life_ns = life_ns(pool) / (double)pool->threads;
    for (size_t index = 0; index < run->waits.count; index++)
        if (run->waits.list[index]->waiters == pool && is_for_work(run->waits.list[index]))
            idle_ns += group_weight(run->waits.list[index]);
    return pool->threads > 1 && idle_ns > 0.7 * one_life_ns && idle_ns < 1.1 * one_life_ns &&
           life_share(pool, idle_ns + pool->waited_ns[WAIT_LOCK]) > 0.9 &&
           !object_ends_with(lock, OBJECT_GIL);
}

/* A reader of an empty pipe is starved if data keeps coming, and else just idle. */
static bool is_a_problem(const struct run_summary *run, const struct group *wait)
{
    enum { LEAST_WAKINGS = 10 };
    const struct group *pool = wait->waiters;
    switch (wait_kind_of(wait)) {
    case WAIT_LOCK:
        return !queues_for_work(run, wait);
    case WAIT_PIPE:
        return group_sum(pool, AMOUNT_VOLUNTARY_SWITCHES)->value >=
               LEAST_WAKINGS * (wide_count)pool->threads;
    case WAIT_FILE:
    case WAIT_CPU:
        return true;
    default:
        return false;
    }
}

/* Free it. */
static char *object_in_words(const struct group *wait)
{
    const char *object = wait->first->text[COLUMN_OBJECT];
    enum wait_kind kind = wait_kind_of(wait);
    if (kind == WAIT_CPU)
        return *object ? must_format("CPU %s", object) : must_format("a CPU");
    if (kind == WAIT_PIPE && *object == '(')
        return must_format(object_ends_with(wait, OBJECT_FULL) ? "a full pipe" : "an empty pipe");
    if (kind != WAIT_PIPE && strcmp(object, OBJECT_GIL) == 0)
        return must_format("Python's GIL");
    return must_format(*object && *object != '(' ? "the %s%s%s" : "a %s%s%s", wait_kind_name(kind),
                       *object ? " " : "", object);
}

/* wait is the longest of its kind in its pool. */
static void tell_of_wait(struct findings *findings, const struct group *wait, double share_of_kind)
{
    const struct group *pool = wait->waiters;
    const char *site = wait->first->text[COLUMN_SITE];
    char *what = object_in_words(wait);
    if (*site)
        must_append(&what, " in ", "%s", site);
    if (wait->holder_count)
        must_append(&what, ", which ", "%s held in %s of %s samples", wait->holders->name,
                    figure_commas(wait->holders->samples).text,
                    figure_commas(group_sum(wait, AMOUNT_SAMPLES)->value).text);
    if (share_of_kind - wait_share(wait) >= 0.05)
        must_append(&what, ", and ", "%.0f%% in other such waits",
                    100 * (share_of_kind - wait_share(wait)));
    bool may_be_cut = pool->threads == 1 && strlen(pool->heaviest.name) >= THREAD_NAME_SIZE - 1;
    findings_add(findings, "waiting", false, "%s%s spends %.0f%% of its time waiting for %s.",
                 pool->label,
                 may_be_cut ? figure_format(" [%" PRIu64 "]", pool->heaviest.tid).text : "",
                 100 * wait_share(wait), what);
    free(what);
}

/* Of one pool's waits of one kind. */
struct tallied {
    UT_hash_handle hh;
    const struct group *longest;
    wide_count samples;
};

static void find_waits(struct findings *findings, const struct run_summary *run)
{
    struct tallied *kinds = NULL;
    for (size_t index = 0; index < run->waits.count; index++) {
        const struct group *wait = run->waits.list[index];
        uintptr_t key[] = {(uintptr_t)wait->waiters, wait_kind_of(wait)};
        struct tallied *kind = HASH_GET(kinds, key, sizeof key);
        kind->longest = kind->longest ? kind->longest : wait;
        kind->samples += group_sum(wait, AMOUNT_SAMPLES)->value;
    }
    size_t limit = findings->count + MOST_WAITS;
    for (const struct tallied *kind = kinds; kind && findings->count < limit;
         kind = kind->hh.next) {
        const struct group *wait = kind->longest;
        if (!wait->waiters)
            continue;
        double waited_ns = wait->waiters->waited_ns[wait_kind_of(wait)];
        double share = life_share(wait->waiters, waited_ns);
        if (share >= LEAST_SHARE_OF_LIFE && kind->samples >= LEAST_SAMPLES &&
            waited_ns >= LEAST_SHARE_OF_THE_RUN * (double)run->wall_ns && is_a_problem(run, wait))
            tell_of_wait(findings, wait, share);
    }
    HASH_FREE_ALL(kinds);
}

void find_causes(struct findings *findings, const struct run_summary *run)
{
    find_throttling(findings, run);
    find_crowds(findings, run);
    find_waits(findings, run);
}
