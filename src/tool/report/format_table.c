/* format_table.c: the table for people, one for each run. */
#include <stdlib.h>
#include <string.h>

#include "format/cell.h"
#include "tool/command.h"
#include "tool/report/format.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"
#include "tool/table/sections.h"

enum {
    RUNS_SHOWN_IN_FULL = 4,
    COMMAND_WIDTH_LEAST = 24,
    RUN_WIDTH_MOST = 60,
};

static void put_population(struct text *text, const struct run_summary *run)
{
    uint64_t threads = run->total.threads;
    uint64_t processes = MAX_OF(run->total.processes, run->ranks.count);
    if (!run->total.rows)
        return;
    text_put(text, "   ");
    if (run->ranks.count > 1)
        text_format(text, "%s ranks, ", figure_commas(run->ranks.count).text);
    if (run->ranks.count < 2 || processes > run->ranks.count)
        text_format(text, "%s process%s%s", figure_commas(processes).text,
                    processes == 1 ? "" : "es", threads ? ", " : "");
    if (threads)
        text_format(text, "%s thread%s", figure_commas(threads).text, threads == 1 ? "" : "s");
}

static char *on_one_line(const char *command)
{
    char *line = must_format("%s", command ? command : "");
    for (char *space = line; (space = strpbrk(space, "\n\t"));)
        *space = ' ';
    return line;
}

static void print_title(const struct page *page)
{
    const struct run_summary *run = page->run;
    const struct report_outcome *outcome = page->outcome;
    char storage[256];
    struct text facts = TEXT_OVER(storage);
    double cpu_ns = group_weight(&run->total);
    uint64_t wall_ns = outcome ? outcome->wall_ns : run->total.end_ns - run->total.start_ns;
    if (outcome) {
        if (outcome->wait_status != -1)
            text_format(&facts, "   %s", figure_ending(outcome->wait_status).text);
        cpu_ns = MAX_OF(cpu_ns, (double)outcome->cpu_ns);
    }
    if (wall_ns)
        text_format(&facts, "   %s wall", figure_time((double)wall_ns).text);
    if (outcome || group_tally(&run->total, METRIC_CPU_NS)->rows)
        text_format(&facts, "   %s CPU", figure_time(cpu_ns).text);
    put_population(&facts, run);

    char *typed = on_one_line(outcome && outcome->command ? outcome->command : run->command);
    size_t room = growth(facts.length, PAGE_WIDTH);
    char *command = text_fitted(typed, MAX_OF(room, COMMAND_WIDTH_LEAST));
    fprintf(page->out, "%s%s%s\n", command, room < text_width(command) ? "\n" : "", facts.data);
    free(command);
    free(typed);
}

static void print_origin(const struct page *page, const struct loader *loader)
{
    const struct group *total = &page->run->total;
    char *id = text_fitted(page->run->id, RUN_WIDTH_MOST), stamp[32];
    struct text start = TEXT_OVER(stamp);
    fprintf(page->out, "run %s", id);
    if (page->has_window && total->start_ns) {
        uint64_t zero = loader_run_start(loader, page->run->id);
        fprintf(page->out, ", from %.3f s to %.3f s", (double)growth(zero, total->start_ns) / 1e9,
                (double)growth(zero, total->end_ns) / 1e9);
    } else if (total->start_ns) {
        cell_put_time(&start, total->start_ns);
        fprintf(page->out, ", started %.10s %.8s UTC", stamp, stamp + strlen("2026-01-31T"));
    }
    fputc('\n', page->out);
    free(id);
}

static void print_run(struct page *page, const struct report *report)
{
    const struct run_summary *run = page->run;
    print_title(page);
    if (!page->outcome)
        print_origin(page, report->loader);
    if (!(page->keys & KEY_REGION))
        section_groups(page, run->groups, &run->total, page->keys ? page->keys : KEY_POOL);
    if (!page->keys)
        section_ranks(page);
    section_regions(page);
    section_energy(page);
    section_remarks(page);
}

static void print_runs_side_by_side(struct page *page, const struct summary *summary)
{
    struct group total = {0}, *copies = must_alloc(summary->run_count, sizeof *copies);
    struct groups runs = {must_alloc(summary->run_count, sizeof *runs.list), 0};
    for (size_t index = summary->run_count; index-- > 0;) {
        const struct run_summary *run = summary->runs[index];
        if (!run->total.rows)
            continue;
        copies[index] = run->total;
        copies[index].label = (char *)run->id;
        group_add_group(&total, runs.list[runs.count++] = &copies[index]);
    }
    fprintf(page->out, "%s run%s, the latest first\n", figure_commas(runs.count).text,
            runs.count == 1 ? "" : "s");
    page->keys = KEY_RUN;
    section_groups(page, runs, &total, KEY_RUN);
    section_marks(page, total.counted_pct);
    for (size_t index = 0; index < summary->run_count; index++) {
        char *missing = run_describe_missing(summary->runs[index]);
        if (missing)
            page_say(page, "In run %s, %s.", summary->runs[index]->id, missing);
        free(missing);
    }
    group_release(&total);
    free(runs.list);
    free(copies);
}

static bool print_table(const struct report *report, FILE *out)
{
    struct summary summary;
    unsigned keys = report->keys & ~(unsigned)KEY_RUN;
    bool fine = report_summarize(report, keys ? keys : KEY_POOL,
                                 (keys ? 0 : WITH_REGIONS) | WITH_ENERGY, &summary);
    struct page page = {.out = out,
                        .metrics = summary.metrics,
                        .outcome = report->request->outcome,
                        .keys = keys,
                        .top = report->request->top,
                        .has_window = loader_has_window(report->loader)};
    if (fine && !summary.run_count) {
        page.run = &(struct run_summary){0};
        if (page.outcome)
            print_run(&page, report);
    } else if (fine && (report->keys == KEY_RUN ||
                        (!report->keys && summary.run_count > RUNS_SHOWN_IN_FULL))) {
        print_runs_side_by_side(&page, &summary);
    } else {
        /* What pcrun saw is true of all the runs together, and so of none alone. */
        page.outcome = summary.run_count == 1 ? page.outcome : NULL;
        for (size_t index = 0; fine && index < summary.run_count; index++) {
            page.run = summary.runs[index];
            page.marks = 0;
            fputs(index ? "\n" : "", out);
            print_run(&page, report);
        }
    }
    summary_release(&summary);
    return fine;
}

REPORT_FORMAT(table_format) = {.name = "table", .print = print_table};
