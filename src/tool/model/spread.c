#include "tool/model/spread.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tool/base/message.h"

/* An outlier lies this many deviations from the median, as the median absolute deviation gauges
 * them, and also far enough to matter: well-matched ranks have almost no deviation. */
#define DEVIATIONS 3.5
#define MAD_TO_DEVIATION 1.4826
#define LEAST_COUNT 100

/* The one threshold for imbalance. */
#define UNEVEN_SHARE 0.15

double group_imbalance(const struct group *group)
{
    const struct sum *sum = group_sum(group, group_weight_amount(group));
    if (sum->threads < 2 || !sum->thread_sum)
        return 0;
    return (double)sum->max * (double)sum->threads / (double)sum->thread_sum;
}

bool is_uneven(double factor)
{
    return factor > 1 + UNEVEN_SHARE;
}

struct figure group_heaviest(const struct group *group)
{
    if (group->ranks_differ)
        return figure_format("rank %" PRIu64, group->heaviest.rank);
    if (!group->names_differ)
        return figure_format("tid %" PRIu64, group->heaviest.tid);
    /* The kernel may have cut off what told it from others, and each process may have one. */
    bool may_be_shared = strlen(group->heaviest.name) >= THREAD_NAME_SIZE - 1 || group->pids_differ;
    return may_be_shared
               ? figure_format("%s [%" PRIu64 "]", group->heaviest.name, group->heaviest.tid)
               : figure_format("%s", group->heaviest.name);
}

bool keys_make_peers(unsigned keys)
{
    return keys && !(keys & ~(unsigned)(KEY_RUN | KEY_HOST | KEY_RANK | KEY_PROCESS | KEY_THREAD));
}

static int by_value(const void *left, const void *right)
{
    const struct outlier *a = left, *b = right;
    return ORDER_OF(b->value, a->value);
}

/* Sorts the items, largest first. */
static double median_of(struct outlier *items, size_t count)
{
    qsort(items, count, sizeof *items, by_value);
    return (items[count / 2].value + items[(count - 1) / 2].value) / 2;
}

static bool is_comparable(const struct group *group, int amount)
{
    return group_figure(group, amount) >= 0 && !group->is_launcher &&
           (group->threads || group->processes) &&
           group_sum(group, amount)->threads == group->threads;
}

struct spread spread_of(struct groups groups, int amount)
{
    struct outlier *items = must_alloc(groups.count, sizeof *items);
    struct spread spread = {.outliers = items};
    for (size_t index = 0; index < groups.count; index++) {
        const struct group *group = groups.list[index];
        if (is_comparable(group, amount)) {
            items[spread.count] = (struct outlier){group, group_figure(group, amount)};
            spread.mean += items[spread.count++].value;
        }
    }
    if (!spread.count)
        return spread;
    spread.mean /= (double)spread.count;
    spread.median = median_of(items, spread.count);
    spread.most = items[0].group;
    spread.max = items[0].value;
    spread.min = items[spread.count - 1].value;

    for (size_t index = 0; index < spread.count; index++)
        items[index].value = fabs(items[index].value - spread.median);
    double limit = fmax(DEVIATIONS * MAD_TO_DEVIATION * median_of(items, spread.count),
                        UNEVEN_SHARE * spread.median);
    bool is_fixed_time =
        amount < AMOUNT_FIRST_EVENT && spread.most->first->amounts->list[amount].unit == UNIT_NS;
    limit = fmax(limit, is_fixed_time ? LEAST_DIFFERENCE_NS : LEAST_COUNT);
    while (spread.outlier_count < spread.count && items[spread.outlier_count].value > limit) {
        struct outlier *outlier = &items[spread.outlier_count++];
        outlier->value = group_figure(outlier->group, amount);
    }
    return spread;
}

void spread_release(struct spread *spread)
{
    free(spread->outliers);
}

struct run_totals run_totals_of(const struct summary *summary)
{
    struct run_totals totals = {.runs.list = must_alloc(summary->run_count, sizeof(struct group *)),
                                .copies = must_alloc(summary->run_count, sizeof(struct group))};
    for (size_t index = summary->run_count; index-- > 0;) {
        const struct run_summary *run = summary->runs[index];
        if (!run->total.rows)
            continue;
        struct group *copy = &totals.copies[index];
        totals.runs.list[totals.runs.count++] = copy;
        *copy = run->total;
        copy->label = (char *)run->id;
        group_add_group(&totals.sum, copy);
    }
    return totals;
}

void run_totals_release(struct run_totals *totals)
{
    group_release(&totals->sum);
    free(totals->runs.list);
    free(totals->copies);
}
