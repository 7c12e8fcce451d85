#include "tool/compare/side.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/command.h"
#include "tool/compare/plan.h"
#include "tool/compare/remainder.h"
#include "tool/merge/measure.h"
#include "tool/merge/spread.h"

/* A process ends after its last row. This much for each is that, and not work that was missed. */
#define TEARDOWN_NS 500e3

bool side_load(struct side *side, const char *path)
{
    *side = (struct side){.path = must_format("%s", path)};
    side->loader = loader_open(&(struct load_request){.paths = &side->path, .path_count = 1});
    if (!side->loader || !summary_load(&side->summary, side->loader, KEY_POOL, 0))
        return false;
    if (!side->summary.run_count)
        complain("%s holds no thread rows", path);
    return side->summary.run_count > 0;
}

void side_release(struct side *side)
{
    summary_release(&side->summary);
    loader_close(side->loader);
    free(side->path);
}

int side_metric(const struct side *side, const char *name)
{
    if (strcmp(name, CPU_TIME) == 0)
        return METRIC_CPU_NS;
    return strcmp(name, WALL_TIME) == 0 ? METRIC_WALL_NS
                                        : metrics_find(side->summary.metrics, name);
}

const char *side_mode(const struct side *side)
{
    const char *mode = "";
    for (size_t i = 0; i < side->summary.run_count; i++) {
        const struct group *total = &side->summary.runs[i]->total;
        const char *own = total->first->text[COLUMN_MODE];
        if (total->modes_differ || (*mode && *own && strcmp(mode, own) != 0))
            return NULL;
        mode = *own ? own : mode;
    }
    return mode;
}

static bool is_marked(const struct group *pool, const char *entry)
{
    return pool->first->scope == SCOPE_UNATTRIBUTED &&
           strcmp(pool->first->text[COLUMN_ENTRY], entry) == 0;
}

static bool pool_is_remainder(const struct group *pool)
{
    return is_marked(pool, REMAINDER_ENTRY);
}

static double sum_of(const struct group *group, int metric)
{
    return (double)group_tally(group, metric)->sum;
}

/* Teardown is system time, and takes less of it than building the process up did. */
static double unseen_in_remainder(const struct group *remainder, const struct group *total)
{
    double system_in_rows = sum_of(total, METRIC_SYSTEM_NS) - sum_of(remainder, METRIC_SYSTEM_NS);
    double unseen =
        fmax(sum_of(remainder, METRIC_USER_NS), sum_of(remainder, METRIC_CPU_NS) - system_in_rows);
    return fmax(unseen - TEARDOWN_NS * (double)total->processes, 0);
}

static bool has_remainder(const struct run_summary *run, int metric)
{
    for (size_t i = 0; i < run->groups.count; i++)
        if (pool_is_remainder(run->groups.list[i]))
            return group_tally(run->groups.list[i], metric)->rows > 0;
    return false;
}

/* Whether the metric was counted over the whole tree of processes, with or without their rows. */
static bool has_whole_total(const struct run_summary *run, int metric)
{
    for (size_t i = 0; i < run->groups.count && run->rank_count <= 1; i++) {
        const struct group *pool = run->groups.list[i];
        if (!pool->threads && (pool->notes & NOTE_OUTSIDE) && group_tally(pool, metric)->rows)
            return true;
    }
    return has_remainder(run, metric);
}

static double unseen_time(const struct run_summary *run, int metric)
{
    double unseen = 0;
    for (size_t i = 0; i < run->groups.count; i++) {
        const struct group *pool = run->groups.list[i];
        unseen += pool_is_remainder(pool)
                      ? unseen_in_remainder(pool, &run->total)
                      : sum_of(pool, METRIC_CPU_NS) - (double)group_tally(pool, metric)->cpu_ns;
    }
    return unseen;
}

/* The kernel's total makes up for empty cells, but in a job it may not reach every rank. */
static char *find_hole(const struct run_summary *run, int metric, bool is_whole)
{
    for (size_t i = 0; i < run->groups.count; i++)
        if (is_marked(run->groups.list[i], LEFT_RUNNING_ENTRY))
            return must_format("it left processes running");
    uint64_t empty = run->total.threads - group_tally(&run->total, metric)->threads;
    if (empty && !is_whole)
        return must_format("the cell is empty for %" PRIu64 " of %" PRIu64 " threads", empty,
                           run->total.threads);
    if (run->killed_threads && !is_whole)
        return must_format("threads were killed before their last row");
    return run_describe_missing(run);
}

static double total_of(const struct run_summary *run, int metric)
{
    if (metric == METRIC_WALL_NS)
        return group_figure(&run->total, metric);
    return group_tally(&run->total, metric)->rows ? sum_of(&run->total, metric) : -1;
}

struct reading side_read(const struct side *side, int metric)
{
    struct reading reading = {0};
    for (size_t i = 0; i < side->summary.run_count && metric != NO_METRIC; i++) {
        const struct run_summary *run = side->summary.runs[i];
        bool is_whole = has_whole_total(run, metric);
        double total = total_of(run, metric);
        if (!reading.hole)
            reading.hole = total < 0 ? must_format("run %s has no count of it", run->id)
                                     : find_hole(run, metric, is_whole && run->rank_count <= 1);
        if (total < 0)
            continue;
        sample_add(&reading.total, total);
        sample_add(&reading.cpu_ns, sum_of(&run->total, METRIC_CPU_NS));
        double unseen = unseen_time(run, metric);
        sample_add(&reading.unseen_ns, is_whole ? 0 : unseen);
        sample_add(&reading.unpooled_ns, unseen);
        reading.runs_with_remainder += has_remainder(run, metric);
        reading.multiplexed |= group_is_estimate(&run->total, side->summary.metrics, metric);
    }
    return reading;
}

const char *side_why_empty(const struct side *side, int metric)
{
    const struct run_summary *run = side->summary.runs[0];
    if (metric == NO_METRIC || metric >= run->gap_count)
        return "its reports have no such column";
    uint32_t reasons = gap_reasons(&run->gaps[metric], side->summary.metrics->list[metric].name);
    return reasons ? note_table[__builtin_ctz(reasons)].meaning : "its cells are empty";
}
