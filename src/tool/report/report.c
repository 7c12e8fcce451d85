#include "tool/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/command.h"
#include "tool/load/window.h"
#include "tool/report/format.h"

enum { RUNS_NAMED = 5 };

static const struct report_format *format_named(const char *name)
{
    char storage[256];
    struct text known = TEXT_OVER(storage);
    FOR_EACH_IN_TABLE(format, pcshim_formats) {
        if (strcasecmp(name ? name : "table", format->name) == 0)
            return format;
        text_format(&known, "%s%s", known.length ? ", " : "", format->name);
    }
    complain("--format does not know '%s'; its formats are %s", name, known.data);
    return NULL;
}

bool report_request_valid(const struct report_request *request)
{
    unsigned keys = 0;
    if (!format_named(request->format) || (request->by && !group_keys_parse(request->by, &keys)) ||
        !window_parse(&(struct window){0}, request->from, request->to))
        return false;
    if ((keys & KEY_REGION) && (request->from || request->to)) {
        complain("--from and --to cannot cut regions, which are totals over the whole run");
        return false;
    }
    return true;
}

static struct loader *open_reports(const struct report_request *request, bool quiet)
{
    return loader_open(&(struct load_request){
        .paths = request->paths,
        .path_count = request->path_count,
        .run = request->run,
        .from = request->from,
        .to = request->to,
        .not_before_ns = request->not_before_ns,
        .lenient = request->outcome != NULL,
        .quiet = quiet,
    });
}

/* The latest few. */
static void name_runs(const struct summary *summary, struct text *names)
{
    size_t first = growth(RUNS_NAMED, summary->run_count);
    text_put(names, first ? "..., " : "");
    for (size_t index = first; index < summary->run_count; index++)
        text_format(names, "%s%s", index > first ? ", " : "", summary->runs[index]->id);
}

static void complain_of_unknown_run(const struct report_request *request)
{
    struct report_request all = *request;
    all.run = NULL;
    struct loader *loader = open_reports(&all, true);
    struct summary summary = {0};
    char storage[1024];
    struct text names = TEXT_OVER(storage);
    if (loader && summary_load(&summary, loader, 0, 0))
        name_runs(&summary, &names);
    complain("no row belongs to run '%s'%s%s", request->run, names.length ? "; there are: " : "",
             names.data);
    summary_release(&summary);
    loader_close(loader);
}

/* Returns whether that is a failure: a report with just its header is a report. */
static bool complain_of_no_rows(const struct report *report)
{
    const struct report_request *request = report->request;
    if (loader_has_window(report->loader)) {
        complain("no interval has its middle between --from and --to");
    } else if (request->run && strcmp(request->run, "latest") != 0) {
        complain_of_unknown_run(request);
    } else if (!loader_has(report->loader, IN_COUNTED)) {
        complain(
            "these reports hold no threads or regions; the table and json formats show energy");
    } else {
        complain("warning: the reports have no rows: the program is still running, or was killed "
                 "before it wrote any");
        return false;
    }
    return true;
}

static void warn_of_mixtures(const struct report *report, const struct summary *summary)
{
    char storage[1024];
    struct text names = TEXT_OVER(storage);
    name_runs(summary, &names);
    if (summary->run_count > 1 && !(report->keys & KEY_RUN))
        complain("warning: these reports mix %zu runs (%s), which are kept apart; choose one with "
                 "--run ID or --run latest",
                 summary->run_count, names.data);
    struct group all = {0};
    for (size_t index = 0; index < summary->run_count; index++)
        group_add_group(&all, &summary->runs[index]->total);
    if (all.modes_differ)
        complain("warning: these reports mix modes: some rows count events in user mode only, and "
                 "others in user+kernel, so their counts do not compare");
    group_release(&all);
}

bool report_summarize(const struct report *report, unsigned keys, unsigned parts,
                      struct summary *summary)
{
    if (!summary_load(summary, report->loader, keys, parts))
        return false;
    if (!summary->run_count && !report->request->outcome && complain_of_no_rows(report))
        return false;
    warn_of_mixtures(report, summary);
    return true;
}

void report_warn_of_gaps(const struct summary *summary)
{
    for (size_t index = 0; index < summary->run_count; index++) {
        const struct run_summary *run = summary->runs[index];
        char *missing = run_describe_missing(run);
        if (missing)
            complain("warning: in run %s, %s", run->id, missing);
        free(missing);
        if (run->killed_threads)
            complain("warning: in run %s, threads with no final row (killed, or still running) are "
                     "counted from their intervals, up to the last tick",
                     run->id);
    }
}

static bool has_what_is_asked(const struct report *report)
{
    const struct report_request *request = report->request;
    if (!loader_has(report->loader, IN_ALL))
        complain("found no report in %s%s; 'pcrun -o PATH' keeps one", request->paths[0],
                 request->path_count > 1 ? " or the other paths" : "");
    else if (loader_has_window(report->loader) && !loader_has(report->loader, IN_INTERVALS))
        complain("--from and --to need intervals, and these reports have none; record them with "
                 "'pcrun -I 1s'");
    else if ((report->keys & KEY_REGION) && !loader_has(report->loader, IN_REGIONS))
        complain("--by region needs regions, and these reports have none; mark some with "
                 "pcshim.h, or use 'pcrun --regions'");
    else
        return true;
    return false;
}

int report_print(const struct report_request *request, FILE *out)
{
    if (!report_request_valid(request))
        return EXIT_BAD_CALL;
    struct report report = {request, open_reports(request, false), 0};
    if (request->by)
        group_keys_parse(request->by, &report.keys);
    bool fine = report.loader && (request->outcome || has_what_is_asked(&report));
    if (fine && (report.keys & KEY_REGION) && !loader_has(report.loader, IN_REGIONS)) {
        complain("warning: the program reported no regions, so here are its threads");
        report.keys &= ~(unsigned)KEY_REGION;
    }
    if (fine && !report.keys && loader_has(report.loader, IN_REGIONS) &&
        !loader_has(report.loader, IN_MAIN | IN_INTERVALS))
        report.keys = KEY_REGION;
    fine = fine && format_named(request->format)->print(&report, out);
    loader_close(report.loader);
    return fine ? 0 : EXIT_FAILURE;
}

bool report_sum_columns(const struct report_request *request, const char *const *columns,
                        size_t column_count, uint64_t *sums)
{
    struct loader *loader = open_reports(request, true);
    struct grouping *grouping = grouping_create(0);
    bool fine = loader && loader_threads(loader, grouping_visit, grouping);
    struct groups all = grouping_sorted(grouping);
    for (size_t column = 0; column < column_count; column++) {
        int metric = fine ? metrics_find(loader_metrics(loader), columns[column]) : NO_METRIC;
        wide_count sum = all.count ? group_tally(all.list[0], metric)->sum : 0;
        sums[column] = (uint64_t)MIN_OF(sum, UINT64_MAX);
    }
    grouping_destroy(grouping);
    loader_close(loader);
    return fine;
}
