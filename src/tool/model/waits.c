#include "tool/model/waits.h"

#include <math.h>
#include <stdlib.h>

#include "tool/base/message.h"

#define LEAST_SHARE 0.0005
#define NOTABLE_SHARE 0.05

enum wait_kind wait_kind_of(const struct group *wait)
{
    return wait_kind_named(wait->first->text[COLUMN_WAIT]);
}

void waits_add_to(struct group *threads, const struct group *wait)
{
    if (!threads->waited_ns)
        threads->waited_ns = must_alloc(WAIT_KIND_COUNT, sizeof *threads->waited_ns);
    threads->waited_ns[wait_kind_of(wait)] += group_weight(wait);
}

void waits_assign(struct groups waits, struct grouping *waiters, struct group *total)
{
    for (size_t index = 0; index < waits.count; index++) {
        struct group *wait = waits.list[index];
        wait->waiters = waiters ? grouping_find(waiters, wait->first) : total;
        if (!waiters || !wait->waiters)
            continue;
        waits_add_to(wait->waiters, wait);
        free(wait->label);
        wait->label = must_format("%s", wait->waiters->label);
    }
}

double life_ns(const struct group *threads)
{
    return (double)group_sum(threads, AMOUNT_WALL_NS)->thread_sum;
}

double wait_share(const struct group *wait)
{
    bool is_known = wait->waiters && life_ns(wait->waiters) > 0;
    return is_known ? fmin(group_weight(wait) / life_ns(wait->waiters), 1) : -1;
}

double life_share(const struct group *threads, double part_ns)
{
    double share = life_ns(threads) > 0 ? fmin(part_ns / life_ns(threads), 1) : 0;
    return share >= LEAST_SHARE ? share : 0;
}

double life_unsampled_share(const struct group *threads)
{
    double rest_ns = life_ns(threads) - (double)group_sum(threads, AMOUNT_CPU_NS)->thread_sum;
    for (int kind = 0; threads->waited_ns && kind < WAIT_KIND_COUNT; kind++)
        rest_ns -= threads->waited_ns[kind];
    return life_share(threads, rest_ns);
}

static bool holds_work_up(enum wait_kind kind)
{
    return kind == WAIT_CPU || kind == WAIT_LOCK || kind == WAIT_FILE;
}

/* The time in which the threads had work. */
static double active_ns(const struct group *threads)
{
    double sum_ns = group_weight(threads);
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        sum_ns += holds_work_up(kind) ? threads->waited_ns[kind] : 0;
    return sum_ns;
}

static int by_activity(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int order = ORDER_OF(active_ns(b), active_ns(a));
    return order ? order : ORDER_OF(a->place, b->place);
}

static int by_interest(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    bool a_holds = holds_work_up(wait_kind_of(a)), b_holds = holds_work_up(wait_kind_of(b));
    if (a_holds != b_holds)
        return b_holds - a_holds;
    int order = a_holds ? 0 : by_activity(&a->waiters, &b->waiters);
    return order ? order : ORDER_OF(a->place, b->place);
}

struct groups notable_waits(struct groups waits)
{
    struct groups notable = {.list = must_alloc(waits.count, sizeof *waits.list)};
    for (size_t index = 0; index < waits.count; index++)
        if (wait_share(waits.list[index]) >= NOTABLE_SHARE)
            notable.list[notable.count++] = waits.list[index];
    qsort(notable.list, notable.count, sizeof *notable.list, by_interest);
    return notable;
}

struct groups waiting_pools(struct groups pools)
{
    struct groups waiting = {.list = must_alloc(pools.count, sizeof *pools.list)};
    for (size_t index = 0; index < pools.count; index++)
        if (pools.list[index]->waited_ns)
            waiting.list[waiting.count++] = pools.list[index];
    qsort(waiting.list, waiting.count, sizeof *waiting.list, by_activity);
    return waiting;
}
