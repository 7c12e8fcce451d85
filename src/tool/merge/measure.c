#include "tool/merge/measure.h"

#include <stdio.h>
#include <string.h>

#include "events/generic.h"

/* Whatever its modifiers, and its #2 as a repeat. */
static bool is_among(const char *name, const char *const *choices, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (word_is(name, strcspn(name, ":#"), choices[index]))
            return true;
    return false;
}

bool metric_is_time(const struct metrics *metrics, int metric)
{
    static const char *const clocks[] = {"task-clock", "cpu-clock", "runqueue-wait"};
    return metric <= METRIC_SYSTEM_NS ||
           is_among(metrics->list[metric].name, clocks, COUNT_OF(clocks));
}

static bool needs_no_counter(const struct metrics *metrics, int metric)
{
    static const char *const traced[] = {"sched", "syscalls", "raw_syscalls", "mem"};
    const char *name = metrics->list[metric].name;
    struct generic_code code;
    return metric < METRIC_FIRST_EVENT || metric_is_time(metrics, metric) ||
           is_among(name, traced, COUNT_OF(traced)) ||
           (generic_find_column(name, &code) && code.type == PERF_TYPE_SOFTWARE);
}

bool group_is_estimate(const struct group *group, const struct metrics *metrics, int metric)
{
    if (!(group->notes & NOTE_MULTIPLEXED) || needs_no_counter(metrics, metric))
        return false;
    /* The raw columns tell which of a row's events its note is about. */
    const struct sum *raw = group_tally(group, metrics_find_raw(metrics, metric, RAW_VALUE_SUFFIX));
    const struct sum *scaled = group_tally(group, metric);
    return raw->rows < scaled->rows || raw->sum != scaled->sum;
}

bool group_falls_short(const struct group *group, int metric)
{
    const struct sum *tally = group_tally(group, metric);
    return group_is_partial(group, metric) &&
           (tally->threads < group->threads ||
            (double)tally->cpu_ns < 0.97 * (double)group_tally(group, METRIC_CPU_NS)->sum);
}

static int measured_denominator(const struct metrics *metrics, const struct group *group,
                                const struct ratio *ratio, int numerator)
{
    for (int metric = 0; metric < metrics->count; metric++)
        if (group_tally(group, metric)->rows &&
            ratio_joins(ratio, metrics->list[numerator].name, metrics->list[metric].name))
            return metric;
    return NO_METRIC;
}

size_t ratios_find(const struct metrics *metrics, const struct group *group,
                   struct found_ratio found[FOUND_RATIOS_MAX])
{
    size_t count = 0;
    for (const struct ratio *ratio = ratio_table; ratio < ratio_table + ratio_count; ratio++) {
        for (int metric = METRIC_FIRST_EVENT; metric < metrics->count; metric++) {
            const char *modifiers = after_prefix(metrics->list[metric].name, ratio->numerator);
            if (!modifiers || (*modifiers && *modifiers != ':') || metrics->list[metric].raw ||
                !group_tally(group, metric)->rows || count == FOUND_RATIOS_MAX)
                continue;
            struct found_ratio *next = &found[count];
            snprintf(next->title, sizeof next->title, "%s%s", ratio->title, modifiers);
            next->numerator = metric;
            next->denominator = measured_denominator(metrics, group, ratio, metric);
            next->form = ratio->form;
            bool is_new = next->denominator != NO_METRIC;
            for (size_t earlier = 0; earlier < count; earlier++)
                is_new &= strcmp(found[earlier].title, next->title) != 0;
            count += is_new;
        }
    }
    return count;
}

double ratio_value(const struct found_ratio *ratio, const struct group *group)
{
    const struct sum *above = group_tally(group, ratio->numerator);
    const struct sum *below = group_tally(group, ratio->denominator);
    /* An unattributed row's wall time is no thread's. */
    if (ratio->denominator == METRIC_WALL_NS)
        return below->thread_sum && above->threads == below->threads
                   ? (double)above->thread_sum / (double)below->thread_sum
                   : -1;
    if (!group_can_divide(group, ratio->numerator, ratio->denominator))
        return -1;
    return (ratio->form == RATIO_PER_THOUSAND ? 1000 : 1) * (double)above->sum / (double)below->sum;
}
