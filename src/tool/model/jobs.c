#include "tool/model/jobs.h"

#include "tool/base/lookup.h"
#include "tool/model/coverage.h"

struct jobs *jobs_create(unsigned keys)
{
    struct jobs *jobs = must_alloc(1, sizeof *jobs);
    jobs->all = (struct run_summary){.id = "", .keys = keys};
    jobs->grouping = grouping_create(keys);
    return jobs;
}

void jobs_destroy(struct jobs *jobs)
{
    if (!jobs)
        return;
    while (jobs->remainder_count)
        free(jobs->remainders[--jobs->remainder_count]);
    free(jobs->remainders);
    grouping_destroy(jobs->grouping);
    group_release(&jobs->all.total);
    free(jobs->all.gaps.list);
    free(jobs);
}

void jobs_add_row(struct jobs *jobs, const struct loaded_row *row)
{
    gaps_add_row(&jobs->all.gaps, row);
    if (row_is_remainder(row))
        APPEND_TO(jobs->remainders, jobs->remainder_count) = row_copy(row);
    else
        grouping_add(jobs->grouping, row);
}

/* A pcrun around a batch script is also charged for the launches inside it that report as runs of
 * their own. So its remainder may be their CPU time over again. */
static void mark_enclosing_runs(struct summary *summary)
{
    struct {
        UT_hash_handle hh;
        uint64_t next_start_ns;
    } *jobs = NULL, *job;
    for (size_t index = summary->run_count; index-- > 0;) {
        struct run_summary *run = summary->runs[index];
        if (!run->total.first)
            continue;
        job = HASH_GET_STR(jobs, run->total.first->text[COLUMN_JOB]);
        run->may_hold_other_runs =
            job->next_start_ns && job->next_start_ns < run->total.end_ns &&
            is_much_cpu_time(group_unseen_ns(&run->total), (double)run->cpu_ns);
        job->next_start_ns = run->total.start_ns;
    }
    HASH_FREE_ALL(jobs);
}

static void add_run(struct jobs *jobs, const struct run_summary *run)
{
    jobs->all.amounts = run->amounts;
    jobs->all.total.runs += run->groups.count > 0;
    for (size_t index = 0; index < run->groups.count; index++) {
        struct group *line = grouping_find(jobs->grouping, run->groups.list[index]->first);
        if (!line) /* it would have held only a remainder that is left out */
            continue;
        line->runs++;
        line->lacks_rows |= run->total.lacks_rows || run->may_hold_other_runs;
    }
}

void jobs_settle(struct jobs *jobs, struct summary *summary)
{
    mark_enclosing_runs(summary);
    for (size_t index = 0; index < jobs->remainder_count; index++) {
        const struct loaded_row *row = jobs->remainders[index];
        if (!summary_find(summary, row->text[COLUMN_RUN])->may_hold_other_runs)
            grouping_add(jobs->grouping, row);
    }
    for (size_t index = 0; index < summary->run_count; index++)
        add_run(jobs, summary->runs[index]);
    jobs->all.groups = grouping_sorted(jobs->grouping, false);
    for (size_t index = 0; index < jobs->all.groups.count; index++)
        group_add_group(&jobs->all.total, jobs->all.groups.list[index]);
}
