/* table.c: the table for people, one for each run. */
#include <stdlib.h>
#include <string.h>

#include "format/cell.h"
#include "tool/base/grid.h"
#include "tool/base/message.h"
#include "tool/model/findings.h"
#include "tool/model/remarks.h"
#include "tool/model/spread.h"
#include "tool/view/table/table.h"

enum {
    RUNS_SHOWN_IN_FULL = 4,
    COMMAND_WIDTH_LEAST = 40,
    RUN_WIDTH_MOST = 60,
};

static void print_title(const struct run_summary *run, FILE *out)
{
    uint64_t processes = MAX_OF(run->total.processes, run->ranks.count);
    char *facts = must_format("%s", ""), *members = NULL;
    if (run->outcome && run->outcome->wait_status != STILL_RUNNING)
        must_append(&facts, "   ", "%s", figure_ending(run->outcome->wait_status).text);
    if (run->wall_ns)
        must_append(&facts, "   ", "%s wall", figure_time((double)run->wall_ns).text);
    if (run->outcome || group_sum(&run->total, AMOUNT_CPU_NS)->rows)
        must_append(&facts, "   ", "%s CPU", figure_time((double)run->cpu_ns).text);
    if (run->ranks.count > 1)
        must_append(&members, ", ", "%s ranks", figure_commas(run->ranks.count).text);
    if (processes && (run->ranks.count < 2 || processes > run->ranks.count))
        must_append(&members, ", ", "%s", figure_counted(processes, "process", "processes").text);
    if (run->total.threads)
        must_append(&members, ", ", "%s",
                    figure_counted(run->total.threads, "thread", "threads").text);
    if (members)
        must_append(&facts, "   ", "%s", members);
    double peak = group_figure(&run->total, AMOUNT_PEAK_RSS_BYTES);
    if (peak > 0)
        must_append(&facts, "   ", "%s peak", figure_in(UNIT_BYTES, peak).text);

    char *typed = must_format("%s", run->command);
    for (char *space = typed; (space = strpbrk(space, "\n\t"));)
        *space = ' ';
    size_t room = growth(strlen(facts), PAGE_WIDTH);
    char *command = text_fitted(typed, room < COMMAND_WIDTH_LEAST ? PAGE_WIDTH : room);
    if (text_width(command) <= room)
        fprintf(out, "%s%s\n", command, facts);
    else /* on a line of their own, the facts lose one of their three leading spaces */
        fprintf(out, "%s\n%s\n", command, *facts ? facts + 1 : "");
    free(command);
    free(typed);
    free(members);
    free(facts);
}

static void print_origin(const struct run_summary *run, FILE *out)
{
    const struct group *total = &run->total;
    char *id = text_fitted(run->id, RUN_WIDTH_MOST), stamp[32];
    struct text start = TEXT_OVER(stamp);
    fprintf(out, "run %s", id);
    if (run->is_window && total->start_ns) {
        fprintf(out, ", from %.3f s to %.3f s", (double)growth(run->zero_ns, total->start_ns) / 1e9,
                (double)growth(run->zero_ns, total->end_ns) / 1e9);
    } else if (total->start_ns) {
        cell_put_time(&start, total->start_ns);
        fprintf(out, ", started %.10s %.8s UTC", stamp, stamp + strlen("2026-01-31T"));
    }
    fputc('\n', out);
    free(id);
}

/* Releases them. */
static void print_findings(const struct table *table, struct findings findings)
{
    for (size_t index = 0; index < findings.count; index++)
        paragraph_print(table->out, "%s", findings.list[index].text);
    findings_release(&findings);
}

/* lowest is the lowest counted_pct. A 0 there comes from an empty cell, and is not worth naming. */
static void explain_marks(const struct table *table, double lowest)
{
    if (table->shows_partial)
        paragraph_print(
            table->out,
            ">= marks a partial sum: some of the line's CPU time or threads have no such count.");
    if (table->shows_estimate)
        paragraph_print(table->out, "~ marks an estimate: events were multiplexed and scaled up%s.",
                        lowest > 0 && lowest < 100
                            ? figure_format(", from as little as %.1f%% of the time", lowest).text
                            : "");
}

void table_print_body(struct table *table, bool with_functions)
{
    const struct run_summary *run = table->run;
    if (!(table->keys & (KEY_REGION | KEY_WAIT)))
        table_groups(table, table->keys ? run->groups : run->pools, &run->total,
                     table->keys ? table->keys : KEY_POOL);
    if (!table->keys)
        table_ranks(table);
    if (!table->keys || (table->keys & KEY_REGION))
        table_regions(table);
    table_efficiency(table);
    if (!table->keys || (table->keys & KEY_WAIT))
        table_waits(table);
    table_energy(table);
    if (with_functions)
        table_functions(table);
    struct findings findings = findings_of(run);
    struct names remarks = remarks_of(run);
    if (findings.count || remarks.count || table->shows_partial || table->shows_estimate)
        fputc('\n', table->out);
    print_findings(table, findings);
    for (size_t index = 0; index < remarks.count; index++)
        paragraph_print(table->out, "%s", remarks.items[index]);
    names_free(&remarks);
    explain_marks(table, (run->total.first ? &run->total : &run->region_total)->counted_pct);
}

static void print_gaps_of_runs(const struct table *table, const struct summary *summary)
{
    for (size_t index = 0; index < summary->run_count; index++) {
        struct findings own = findings_of(summary->runs[index]);
        for (const struct finding *finding = own.list; finding < own.list + own.count; finding++)
            if (finding->is_gap)
                paragraph_print(table->out, "In run %s: %s", summary->runs[index]->id,
                                finding->text);
        findings_release(&own);
    }
}

static void print_jobs(struct table *table, const struct summary *summary)
{
    const struct run_summary *jobs = summary->joined;
    fprintf(table->out, "%s, added up by batch job\n",
            figure_counted(jobs->total.runs, "run", "runs").text);
    table_groups(table, jobs->groups, &jobs->total, jobs->keys);
    print_gaps_of_runs(table, summary);
    explain_marks(table, jobs->total.counted_pct);
}

static void print_runs_side_by_side(struct table *table, const struct summary *summary)
{
    struct run_totals totals = run_totals_of(summary);
    fprintf(table->out, "%s%s\n", figure_counted(totals.runs.count, "run", "runs").text,
            table->report->choice.sort ? "" : ", the latest first");
    table->keys = KEY_RUN;
    table_groups(table, totals.runs, &totals.sum, KEY_RUN);
    if (summary->baseline)
        paragraph_print(table->out,
                        "Speed-up is over run %s, the first with the fewest ranks and threads.",
                        summary->baseline->id);
    print_findings(table, findings_among(totals.runs, KEY_RUN, &totals.sum));
    print_gaps_of_runs(table, summary);
    explain_marks(table, totals.sum.counted_pct);
    run_totals_release(&totals);
}

static bool print_table(const struct report *report, FILE *out)
{
    const struct summary *summary = &report->summary;
    struct table blank = {.out = out, .report = report, .keys = report->keys & ~(unsigned)KEY_RUN};
    if (summary->joined) {
        print_jobs(&blank, summary);
        return true;
    }
    if (summary->run_count &&
        (report->keys == KEY_RUN || (!report->keys && summary->run_count > RUNS_SHOWN_IN_FULL))) {
        print_runs_side_by_side(&blank, summary);
        return true;
    }
    for (size_t index = 0; index < summary->run_count; index++) {
        struct table table = blank;
        table.run = summary->runs[index];
        if (index)
            fputc('\n', out);
        print_title(table.run, out);
        if (!table.run->outcome || summary->run_count > 1)
            print_origin(table.run, out);
        table_print_body(&table, true);
    }
    return true;
}

REPORT_FORMAT(table_format) = {.name = "table",
                               .usual_keys = KEY_POOL,
                               .parts = WITH_POOLS | WITH_REGIONS | WITH_ENERGY | WITH_WAITS,
                               .shows_findings = true,
                               .is_for_people = true,
                               .print = print_table};
