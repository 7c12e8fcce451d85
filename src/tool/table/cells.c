#include "tool/table/cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tool/merge/spread.h"
#include "tool/table/grid.h"

static const struct figure blank = {""}, not_measured = {"-"};

struct figure figure_marked(struct figure figure, bool partial, bool estimate)
{
    return figure_format("%s%s%s", partial ? ">=" : "", estimate ? "~" : "", figure.text);
}

struct figure figure_of_metric(const struct metrics *metrics, int metric, double value)
{
    return metric_is_time(metrics, metric) ? figure_time(value) : figure_count(value);
}

/* A sliver of unattributed time is none the larger for being folded in with idle threads. */
static bool falls_short(const struct place *at, int metric)
{
    return group_falls_short(at->line->group, metric) &&
           (!at->line->is_sum || group_falls_short(at->sheet->total, metric));
}

struct figure sum_cell(const struct place *at)
{
    double value = group_figure(at->line->group, at->metric);
    if (value < 0)
        return not_measured;
    return figure_marked(figure_of_metric(at->sheet->metrics, at->metric, value),
                         falls_short(at, at->metric),
                         group_is_estimate(at->line->group, at->sheet->metrics, at->metric));
}

struct figure ratio_cell(const struct place *at)
{
    const struct found_ratio *ratio = at->ratio;
    double value = ratio_value(ratio, at->line->group);
    if (value < 0)
        return not_measured;
    return figure_marked(
        ratio->form == RATIO_PERCENT ? figure_percent(value) : figure_format("%.2f", value), false,
        group_is_estimate(at->line->group, at->sheet->metrics, ratio->numerator) ||
            group_is_estimate(at->line->group, at->sheet->metrics, ratio->denominator));
}

static double running_share(const struct group *group)
{
    struct found_ratio running = {.numerator = METRIC_CPU_NS, .denominator = METRIC_WALL_NS};
    return fmin(ratio_value(&running, group), 1);
}

struct figure running_cell(const struct place *at)
{
    double running = running_share(at->line->group);
    return running < 0 ? not_measured : figure_percent(running);
}

struct figure asleep_cell(const struct place *at)
{
    double running = running_share(at->line->group),
           waiting = ratio_value(at->ratio, at->line->group);
    return running < 0 || waiting < 0 ? not_measured
                                      : figure_percent(fmax(1 - running - waiting, 0));
}

struct figure threads_cell(const struct place *at)
{
    return at->line->group->threads ? figure_commas(at->line->group->threads) : blank;
}

struct figure processes_cell(const struct place *at)
{
    return at->line->group->processes ? figure_commas(at->line->group->processes) : blank;
}

struct figure host_cell(const struct place *at)
{
    if (at->line->is_sum || at->line->group->hosts_differ)
        return blank;
    char *host = text_fitted(at->line->group->first->text[COLUMN_HOST], 20);
    struct figure figure = figure_format("%s", host);
    free(host);
    return figure;
}

struct figure share_cell(const struct place *at)
{
    double whole = group_weight(at->sheet->total);
    return whole > 0 ? figure_percent(group_weight(at->line->group) / whole) : blank;
}

/* The kernel splits CPU time by sampling at its tick, so a short time's split is mere chance. */
struct figure system_cell(const struct place *at)
{
    const struct sum *system = group_tally(at->line->group, METRIC_SYSTEM_NS);
    return system->cpu_ns < 100 * NS_PER_MS
               ? blank
               : figure_percent((double)system->sum / (double)system->cpu_ns);
}

struct figure switches_cell(const struct place *at)
{
    const struct sum *voluntary = group_tally(at->line->group, METRIC_VOLUNTARY_SWITCHES);
    const struct sum *forced = group_tally(at->line->group, METRIC_INVOLUNTARY_SWITCHES);
    if (!voluntary->rows || !forced->rows)
        return not_measured;
    return figure_marked(figure_count((double)(voluntary->sum + forced->sum)),
                         falls_short(at, METRIC_VOLUNTARY_SWITCHES), false);
}

struct figure per_call_cell(const struct place *at)
{
    double calls = group_figure(at->line->group, METRIC_CALLS);
    return calls > 0 ? figure_time(group_weight(at->line->group) / calls) : blank;
}

/* NULL unless the line has several threads that should be alike. */
static const struct sum *peers_of(const struct sheet_line *line)
{
    const struct sum *tally = group_tally(line->group, group_weight_metric(line->group));
    return !line->is_sum && tally_imbalance(tally) > 0 ? tally : NULL;
}

struct figure min_cell(const struct place *at)
{
    const struct sum *peers = peers_of(at->line);
    return peers ? figure_time((double)peers->min) : blank;
}

struct figure mean_cell(const struct place *at)
{
    const struct sum *peers = peers_of(at->line);
    return peers ? figure_time((double)peers->thread_sum / (double)peers->threads) : blank;
}

struct figure max_cell(const struct place *at)
{
    const struct sum *peers = peers_of(at->line);
    return peers ? figure_time((double)peers->max) : blank;
}

struct figure imbalance_cell(const struct place *at)
{
    const struct sum *peers = peers_of(at->line);
    return peers ? figure_format("%.1fx", tally_imbalance(peers)) : blank;
}

struct figure rank_imbalance_cell(const struct place *at)
{
    return at->line->rank_imbalance > 0 ? figure_format("%.1fx", at->line->rank_imbalance) : blank;
}

struct figure heaviest_cell(const struct place *at)
{
    const struct group *group = at->line->group;
    const struct sum *peers = peers_of(at->line);
    if (!peers || tally_imbalance(peers) < 1.05)
        return blank;
    if (group->ranks_differ)
        return figure_format("rank %" PRIu64, group->heaviest.rank);
    return group->names_differ ? figure_format("%s", group->heaviest.name)
                               : figure_format("tid %" PRIu64, group->heaviest.tid);
}
