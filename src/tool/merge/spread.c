#include "tool/merge/spread.h"

#include <math.h>
#include <stdlib.h>

#include "tool/command.h"

/* An outlier lies this many deviations from the median, as the median absolute deviation gauges
 * them, and also far enough to matter: well-matched ranks have almost no deviation. */
#define DEVIATIONS 3.5
#define MAD_TO_DEVIATION 1.4826
#define SHARE_OF_MEDIAN 0.15
#define LEAST_NS 5e6
#define LEAST_COUNT 100

double group_figure(const struct group *group, int metric)
{
    const struct sum *tally = group_tally(group, metric);
    if (!tally->rows)
        return -1;
    if (metric != METRIC_WALL_NS || group->first->scope == SCOPE_REGION || group->rows == 1)
        return (double)tally->sum;
    return group->start_ns ? (double)(group->end_ns - group->start_ns) : -1;
}

static int by_value(const void *left, const void *right)
{
    const struct outlier *a = left, *b = right;
    return (a->value < b->value) - (a->value > b->value);
}

/* Sorts the items, largest first. */
static double median_of(struct outlier *items, size_t count)
{
    qsort(items, count, sizeof *items, by_value);
    return (items[count / 2].value + items[(count - 1) / 2].value) / 2;
}

static bool is_comparable(const struct group *group, int metric)
{
    return group_figure(group, metric) >= 0 && (group->threads || group->processes) &&
           group_tally(group, metric)->threads == group->threads;
}

struct spread spread_of(struct groups groups, int metric)
{
    struct outlier *items = must_alloc(groups.count, sizeof *items);
    struct spread spread = {.outliers = items};
    for (size_t index = 0; index < groups.count; index++) {
        const struct group *group = groups.list[index];
        if (is_comparable(group, metric)) {
            items[spread.count] = (struct outlier){group, group_figure(group, metric)};
            spread.mean += items[spread.count++].value;
        }
    }
    if (!spread.count)
        return spread;
    spread.mean /= (double)spread.count;
    spread.median = median_of(items, spread.count);
    spread.most = items[0].group;
    spread.max = items[0].value;
    spread.least = items[spread.count - 1].group;
    spread.min = items[spread.count - 1].value;

    for (size_t index = 0; index < spread.count; index++)
        items[index].value = fabs(items[index].value - spread.median);
    double limit = fmax(DEVIATIONS * MAD_TO_DEVIATION * median_of(items, spread.count),
                        SHARE_OF_MEDIAN * spread.median);
    limit = fmax(limit, metric <= METRIC_SYSTEM_NS ? LEAST_NS : LEAST_COUNT);
    for (; spread.outlier_count < spread.count && items->value > limit; items++) {
        items->value = group_figure(items->group, metric);
        spread.outlier_count++;
    }
    return spread;
}

void spread_release(struct spread *spread)
{
    free(spread->outliers);
}
