#include "tool/model/compare/side.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"
#include "tool/model/coverage.h"
#include "tool/model/formulas.h"

bool side_load(struct side *side, const char *path)
{
    *side = (struct side){.path = must_format("%s", path)};
    side->loader = loader_open(&(struct load_request){
        .files = {.paths = &side->path, .path_count = 1}, .is_derived = column_name_is_derived});
    if (!side->loader ||
        !summary_load(&side->summary, side->loader, (struct summary_request){.keys = KEY_POOL}))
        return false;
    for (size_t i = 0; i < side->summary.run_count; i++) {
        const struct run_summary *run = side->summary.runs[i];
        side->remainders += run->total.remainder.rows > 0;
        side->outcomes += run->outcome != NULL;
        if (run->outcome && run->outcome->wait_status > 0)
            side->failure = run->outcome->wait_status;
    }
    if (side->summary.run_count && side->summary.runs[0]->total.rows)
        return true;
    complain("%s holds no thread rows", path);
    return false;
}

bool side_bind(struct side *side, const struct metric_request *metrics)
{
    side->columns = columns_all(loader_amounts(side->loader));
    return columns_add_request(&side->columns, loader_amounts(side->loader), metrics);
}

void side_release(struct side *side)
{
    columns_release(&side->columns);
    summary_release(&side->summary);
    loader_close(side->loader);
    free(side->path);
}

const struct column *side_column(const struct side *side, const char *name)
{
    const struct column *column = columns_find(&side->columns, name, strlen(name));
    return column && (column->kind == COLUMN_IS_AMOUNT || column->binding) ? column : NULL;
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

/* Whether the amount was counted over the whole tree of processes, with or without their rows. */
static bool has_whole_total(const struct run_summary *run, const struct group *total, int amount)
{
    for (size_t i = 0; i < run->groups.count && run->rank_count <= 1; i++) {
        const struct group *pool = run->groups.list[i];
        if (row_is_from_outside(pool->first) && group_sum(pool, amount)->rows)
            return true;
    }
    return group_sum(total, amount)->remainders > 0;
}

/* The kernel's total makes up for empty cells, but in a job it may not reach every rank. */
static char *find_hole(const struct run_summary *run, int amount, bool is_whole)
{
    uint64_t empty = run->total.threads - group_sum(&run->total, amount)->threads;
    if (run->left_running)
        return must_format("it left processes running");
    if (run->unsaved_ns)
        return must_format("its files lack rows that pcrun saw");
    if (empty && !is_whole)
        return must_format("the cell is empty for %" PRIu64 " of %" PRIu64 " threads", empty,
                           run->total.threads);
    if (run->killed_threads && !is_whole)
        return must_format("threads were killed before their last row");
    return run->missing_ranks ? must_format("%s", run->missing_ranks) : NULL;
}

static void look_for_hole(struct reading *reading, const struct run_summary *run,
                          const struct group *total, int amount)
{
    if (!reading->hole)
        reading->hole =
            find_hole(run, amount, has_whole_total(run, total, amount) && run->rank_count <= 1);
}

/* A metric is as complete as its events are, or without any, as CPU time. */
static int amount_behind(struct reading *reading, const struct run_summary *run,
                         const struct group *total, const struct column *column)
{
    const struct binding *binding = column->binding ? binding_for(column, total) : NULL;
    int amount = binding ? AMOUNT_CPU_NS : column->inputs[0];
    for (size_t i = 0; binding && i < binding->event_count; i++) {
        if (group_sum(total, binding->events[i])->rows) {
            amount = binding->events[i];
            look_for_hole(reading, run, total, amount);
        }
    }
    return amount;
}

static void read_run(struct reading *reading, const struct run_summary *run,
                     const struct group *total, const struct column *column)
{
    struct datum datum = column_read(column, &(struct line){run->amounts, 0, total, total, false});
    if (datum.kind <= DATUM_MISSING) {
        if (!reading->hole)
            reading->hole = must_format("run %s has no count of it", run->id);
        return;
    }
    if (datum.number < 0 && !reading->hole)
        reading->hole = must_format("it is negative in run %s, and has no percentage", run->id);
    int amount = amount_behind(reading, run, total, column);
    look_for_hole(reading, run, total, amount);
    double unseen_ns = group_uncounted_ns(&run->total, amount) + group_unseen_ns(&run->total);
    reading->total.has_fractions = datum.kind == DATUM_REAL;
    sample_add(&reading->total, datum.number);
    sample_add(&reading->cpu_ns, group_weight(&run->total));
    sample_add(&reading->unseen_ns, has_whole_total(run, total, amount) ? 0 : unseen_ns);
    sample_add(&reading->unpooled_ns, unseen_ns);
    reading->runs_with_remainder += group_sum(total, amount)->remainders > 0;
    reading->multiplexed |= datum.estimate;
}

struct reading side_read(const struct side *side, const char *name)
{
    const struct column *column = side_column(side, name);
    struct reading reading = {0};
    for (size_t i = 0; i < side->summary.run_count && column; i++) {
        const struct run_summary *run = side->summary.runs[i];
        struct group total = {0};
        for (size_t pool = 0; pool < run->groups.count; pool++)
            if (!side->skips_remainder || !row_is_remainder(run->groups.list[pool]->first))
                group_add_group(&total, run->groups.list[pool]);
        read_run(&reading, run, &total, column);
        group_release(&total);
    }
    return reading;
}

const char *side_why_empty(const struct side *side, const char *name)
{
    const struct run_summary *run = side->summary.runs[0];
    const struct column *column = side_column(side, name);
    if (!column)
        return "its reports have no such column";
    int amount = column->binding ? column_missing_input(column, &run->total) : column->inputs[0];
    if (amount == NO_AMOUNT)
        return "its reports lack the events, or have them for different threads, or the formula "
               "divides by 0";
    uint32_t reasons = gap_reasons(gaps_at(&run->gaps, amount), run->amounts, amount);
    return reasons ? note_table[__builtin_ctz(reasons)].meaning : "its cells are empty";
}
