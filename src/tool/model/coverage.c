#include "tool/model/coverage.h"

#include <math.h>

/* The kernel tears a process down after its last row. This much for each is not missed work. */
#define TEARDOWN_NS 500e3

#define NOISE_NS 2e6

static double cpu_ns_of(const struct group *group)
{
    return (double)group_sum(group, AMOUNT_CPU_NS)->value;
}

/* Teardown is system time, and takes less of it than building the process up did. */
double group_unseen_ns(const struct group *group)
{
    double system_in_rows =
        (double)(group_sum(group, AMOUNT_SYSTEM_NS)->value - group->remainder.system_ns);
    double unseen =
        fmax((double)group->remainder.user_ns, (double)group->remainder.cpu_ns - system_in_rows);
    return fmax(unseen - TEARDOWN_NS * (double)group->processes, 0);
}

bool is_much_cpu_time(double part_ns, double whole_ns)
{
    return part_ns > fmax(NOISE_NS, SLIVER * whole_ns);
}

static bool remainder_lacks(const struct group *group, int amount)
{
    return group_sum(group, amount)->remainders < group->remainder.rows;
}

static bool remainder_hides_work(const struct group *group, int amount)
{
    return remainder_lacks(group, amount) && group_unseen_ns(group) > NOISE_NS;
}

double group_uncounted_ns(const struct group *group, int amount)
{
    double lacking = cpu_ns_of(group) - (double)group_sum(group, amount)->cpu_ns;
    return fmax(lacking - (remainder_lacks(group, amount) ? (double)group->remainder.cpu_ns : 0),
                0);
}

bool group_is_partial(const struct group *group, int amount)
{
    const struct sum *sum = group_sum(group, amount);
    if (!sum->rows || !amount_needs_every_row(&group->first->amounts->list[amount]))
        return false;
    return group->lacks_rows || remainder_hides_work(group, amount) ||
           sum->rows - sum->remainders < group->rows - group->remainder.rows;
}

bool group_falls_short(const struct group *group, int amount)
{
    if (!group_is_partial(group, amount))
        return false;
    double lacking = group_uncounted_ns(group, amount) +
                     (remainder_hides_work(group, amount) ? group_unseen_ns(group) : 0);
    return group->lacks_rows || group_sum(group, amount)->threads < group->threads ||
           lacking > SLIVER * cpu_ns_of(group);
}

static int raw_amount(const struct group *group, int amount, const char *suffix)
{
    return amounts_find_raw(group->first->amounts, amount, suffix);
}

bool group_is_estimate(const struct group *group, int amount)
{
    if (!(group->notes & NOTE_MULTIPLEXED) || amount == NO_AMOUNT ||
        !group->first->amounts->list[amount].needs_counter)
        return false;
    /* The raw columns tell which of a row's events its note is about. */
    const struct sum *raw = group_sum(group, raw_amount(group, amount, RAW_VALUE_SUFFIX));
    const struct sum *scaled = group_sum(group, amount);
    return raw->rows < scaled->rows || raw->value != scaled->value;
}

static double share_on_a_counter(const struct group *group, int amount)
{
    if (!group_is_estimate(group, amount))
        return 1;
    double share = group_ratio(group, raw_amount(group, amount, RAW_RUNNING_SUFFIX),
                               raw_amount(group, amount, RAW_ENABLED_SUFFIX));
    return share >= 0 ? share : fmax(group->counted_pct, 0) / 100;
}

double group_counted_ns(const struct group *group, int amount)
{
    double ns =
        cpu_ns_of(group) > 0 ? (double)group_sum(group, amount)->cpu_ns : group_weight(group);
    return share_on_a_counter(group, amount) * ns;
}

double group_counted_share(const struct group *group, int amount)
{
    double work_ns = group_weight(group);
    if (remainder_lacks(group, amount) && !remainder_hides_work(group, amount))
        work_ns -= (double)group->remainder.cpu_ns;
    return work_ns > 0 ? fmin(group_counted_ns(group, amount) / work_ns, 1)
                       : share_on_a_counter(group, amount);
}
