/* group.c: the sums of one group. */
#include "tool/merge/group.h"

#include <stdlib.h>
#include <string.h>

#include "tool/command.h"

const struct sum *group_tally(const struct group *group, int metric)
{
    static const struct sum nothing;
    return metric >= 0 && metric < group->tally_count ? &group->tallies[metric] : &nothing;
}

bool group_is_partial(const struct group *group, int metric)
{
    uint64_t rows = group_tally(group, metric)->rows;
    return rows && rows < group->rows;
}

bool group_can_divide(const struct group *group, int numerator, int denominator)
{
    const struct sum *above = group_tally(group, numerator);
    const struct sum *below = group_tally(group, denominator);
    return below->sum && above->rows == below->rows && above->cpu_ns == below->cpu_ns;
}

int group_weight_metric(const struct group *group)
{
    return group->first && group->first->scope == SCOPE_REGION ? METRIC_WALL_NS : METRIC_CPU_NS;
}

double group_weight(const struct group *group)
{
    return (double)group_tally(group, group_weight_metric(group))->sum;
}

double tally_imbalance(const struct sum *tally)
{
    if (tally->threads < 2 || !tally->thread_sum)
        return 0;
    return (double)tally->max * (double)tally->threads / (double)tally->thread_sum;
}

static void make_room(struct group *group, int count)
{
    if (count <= group->tally_count)
        return;
    group->tallies = must_resize(group->tallies, (size_t)count, sizeof *group->tallies);
    memset(group->tallies + group->tally_count, 0,
           (size_t)(count - group->tally_count) * sizeof *group->tallies);
    group->tally_count = count;
}

static void add_identity(struct group *group, const struct loaded_row *row)
{
    if (!group->first) {
        group->first = row_copy(row);
        group->counted_pct = -1;
        return;
    }
    const char *const *first = group->first->text, *const *text = row->text;
    group->ranks_differ |= row->rank != group->first->rank;
    group->names_differ = group->names_differ || strcmp(first[COLUMN_NAME], text[COLUMN_NAME]) != 0;
    group->hosts_differ = group->hosts_differ || strcmp(first[COLUMN_HOST], text[COLUMN_HOST]) != 0;
    if (*text[COLUMN_MODE] && strcmp(first[COLUMN_MODE], text[COLUMN_MODE]) != 0) {
        if (*first[COLUMN_MODE])
            group->modes_differ = true;
        else
            group->first->text[COLUMN_MODE] =
                strcmp(text[COLUMN_MODE], "user") == 0 ? "user" : "user+kernel";
    }
}

static void add_span(struct group *group, uint64_t start_ns, uint64_t end_ns, double counted_pct)
{
    if (start_ns) {
        group->start_ns = group->start_ns ? MIN_OF(group->start_ns, start_ns) : start_ns;
        group->end_ns = MAX_OF(group->end_ns, end_ns);
    }
    if (counted_pct >= 0 && (group->counted_pct < 0 || counted_pct < group->counted_pct))
        group->counted_pct = counted_pct;
}

static bool is_heavier(const struct group *group, uint64_t weight)
{
    const struct sum *tally = group_tally(group, group_weight_metric(group));
    return !tally->threads || weight > tally->max;
}

/* Counting first threads takes no memory, where a set of process ids would. */
static bool stands_for_process(const struct loaded_row *row)
{
    if (row->scope == SCOPE_UNATTRIBUTED)
        return (row->notes & NOTE_OUTSIDE) && !(row->notes & NOTE_NO_THREAD);
    return row->tid == row->pid;
}

void group_add_row(struct group *group, const struct loaded_row *row)
{
    bool is_thread = row->scope != SCOPE_UNATTRIBUTED;
    add_identity(group, row);
    add_span(group, row->start_ns, row_end_ns(row), row->counted_pct);
    group->rows++;
    group->threads += is_thread;
    group->processes += stands_for_process(row);
    group->notes |= row->notes;
    group->from_intervals |= row->from_intervals;
    if (is_thread && is_heavier(group, row_count(row, group_weight_metric(group)).value)) {
        group->heaviest.rank = row->rank;
        group->heaviest.tid = row->tid;
        *stpncpy(group->heaviest.name, row->text[COLUMN_NAME], sizeof group->heaviest.name - 1) = 0;
    }
    make_room(group, row->metric_count);
    uint64_t cpu_ns = row_count(row, METRIC_CPU_NS).value;
    for (int metric = 0; metric < row->metric_count; metric++) {
        if (!row->counts[metric].measured)
            continue;
        struct sum *tally = &group->tallies[metric];
        uint64_t value = row->counts[metric].value;
        tally->sum += value;
        tally->rows++;
        tally->cpu_ns += cpu_ns;
        if (is_thread) {
            tally->thread_sum += value;
            tally->min = tally->threads++ ? MIN_OF(tally->min, value) : value;
            tally->max = MAX_OF(tally->max, value);
        }
    }
}

void group_add_group(struct group *group, const struct group *other)
{
    if (!other->first)
        return;
    add_identity(group, other->first);
    add_span(group, other->start_ns, other->end_ns, other->counted_pct);
    group->rows += other->rows;
    group->threads += other->threads;
    group->processes += other->processes;
    group->notes |= other->notes;
    group->names_differ |= other->names_differ;
    group->hosts_differ |= other->hosts_differ;
    group->ranks_differ |= other->ranks_differ;
    group->modes_differ |= other->modes_differ;
    group->from_intervals |= other->from_intervals;
    if (other->threads && is_heavier(group, group_tally(other, group_weight_metric(other))->max))
        group->heaviest = other->heaviest;
    make_room(group, other->tally_count);
    for (int metric = 0; metric < other->tally_count; metric++) {
        struct sum *tally = &group->tallies[metric];
        const struct sum *more = &other->tallies[metric];
        if (more->threads)
            tally->min = tally->threads ? MIN_OF(tally->min, more->min) : more->min;
        tally->max = MAX_OF(tally->max, more->max);
        tally->sum += more->sum;
        tally->rows += more->rows;
        tally->cpu_ns += more->cpu_ns;
        tally->thread_sum += more->thread_sum;
        tally->threads += more->threads;
    }
}

void group_release(struct group *group)
{
    free(group->first);
    free(group->label);
    free(group->tallies);
    *group = (struct group){0};
}
