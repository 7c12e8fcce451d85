#include "tool/model/speedup.h"

/* A failed run is quick for the wrong reason, and one that lacks rows may have taken longer. */
static bool is_comparable(const struct run_summary *run)
{
    bool has_ended_well = !run->outcome || run->outcome->wait_status == 0;
    return has_ended_well && !run->is_window && !run->total.lacks_rows &&
           group_figure(&run->total, AMOUNT_WALL_NS) > 0;
}

static bool is_smaller(const struct run_summary *run, const struct run_summary *other)
{
    return run->rank_count != other->rank_count ? run->rank_count < other->rank_count
                                                : run->total.threads < other->total.threads;
}

void speedups_settle(struct summary *summary)
{
    const struct run_summary *baseline = NULL;
    size_t comparable = 0;
    bool has_ranks = false;
    for (size_t index = 0; index < summary->run_count; index++) {
        const struct run_summary *run = summary->runs[index];
        if (!is_comparable(run))
            continue;
        comparable++;
        has_ranks |= run->rank_count > 1;
        if (!baseline || is_smaller(run, baseline))
            baseline = run;
    }
    if (comparable < 2)
        return;
    summary->baseline = baseline;
    for (size_t index = 0; index < summary->run_count; index++) {
        struct run_summary *run = summary->runs[index];
        if (!is_comparable(run))
            continue;
        run->total.baseline = run->groups.list[0]->baseline = &baseline->total;
        run->total.ranks = run->groups.list[0]->ranks = has_ranks ? run->rank_count : 0;
    }
}

double group_speedup(const struct group *group)
{
    if (!group->baseline)
        return -1;
    return group_figure(group->baseline, AMOUNT_WALL_NS) / group_figure(group, AMOUNT_WALL_NS);
}
