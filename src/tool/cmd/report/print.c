#include "tool/cmd/report/print.h"

#include <stdlib.h>
#include <unistd.h>

#include "tool/base/grid.h"
#include "tool/cmd/command.h"
#include "tool/model/findings.h"
#include "tool/model/formulas.h"
#include "tool/model/levels.h"
#include "tool/model/needed_events.h"
#include "tool/model/saved_metrics.h"
#include "tool/read/window.h"
#include "tool/view/by_function.h"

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

bool print_options_take(struct print_options *options, int option, const char *value)
{
    if (option == OPTION_BY) {
        options->by = value;
    } else if (option == OPTION_FORMAT) {
        options->format = value;
    } else if (option == OPTION_COLUMNS) {
        options->columns = value;
    } else if (option == OPTION_SORT) {
        options->sort = value;
    } else if (option == OPTION_TOP) {
        options->top = value;
    } else if (option == 'j') {
        options->format = "json";
    } else if (option == 'x') {
        options->format = "perf";
        options->separator = strcmp(value, "\\t") == 0 ? "\t" : value;
    } else {
        return metric_options_take(&options->metrics, option, value);
    }
    return true;
}

static bool columns_valid(const struct print_options *options, const struct layout *layout,
                          unsigned keys, const struct metric_request *metrics)
{
    static const char *const suffixes[] = {RAW_VALUE_SUFFIX, RAW_ENABLED_SUFFIX,
                                           RAW_RUNNING_SUFFIX};
    struct amounts amounts;
    amounts_of_events(&amounts, layout->events);
    for (int i = 0; layout->raw && i < layout->events->count; i++) {
        for (size_t suffix = 0; suffix < COUNT_OF(suffixes); suffix++) {
            char *name = must_format("%s%s", layout->events->events[i].name, suffixes[suffix]);
            amounts_add(&amounts, name, IN_COUNTED);
            free(name);
        }
    }
    struct choice choice;
    bool fine = choice_parse(&choice, &amounts, keys, options->columns, options->sort, metrics);
    choice_release(&choice);
    amounts_free(&amounts);
    return fine;
}

bool print_options_valid(const struct print_options *options, const struct layout *events,
                         const struct metric_request *metrics)
{
    if (options->separator && !*options->separator) {
        complain("-x needs a separator, as in -x,");
        return false;
    }
    if (options->top && !top_parse(options->top, &(size_t){0}))
        return false;
    const struct report_format *format = format_named(options->format);
    if (!format)
        return false;
    unsigned keys = format->usual_keys;
    if (options->by && !group_keys_parse(options->by, &keys))
        return false;
    if (keys & KEY_FUNCTION)
        return by_function_suits(keys, format->name, options->columns, options->sort);
    return !events || (!options->columns && !options->sort) ||
           columns_valid(options, events, keys, metrics);
}

/* The latest few, to be freed; or NULL. */
static char *name_runs(const struct summary *summary)
{
    size_t first = growth(RUNS_NAMED, summary->run_count);
    char *names = first ? must_format("...") : NULL;
    for (size_t index = first; index < summary->run_count; index++)
        must_append(&names, ", ", "%s", summary->runs[index]->id);
    return names;
}

static void complain_of_unknown_run(const struct load_request *request)
{
    struct loader *loader =
        loader_open(&(struct load_request){.files = request->files, .quiet = true});
    struct summary summary = {0};
    char *names = loader && summary_load(&summary, loader, (struct summary_request){0})
                      ? name_runs(&summary)
                      : NULL;
    complain("no row belongs to run '%s'%s%s", request->run, names ? "; there are: " : "",
             names ? names : "");
    free(names);
    summary_release(&summary);
    loader_close(loader);
}

/* Returns whether that is a failure. A report that has only its header gets just a warning. */
static bool complain_of_no_rows(const struct loader *loader, const struct load_request *request)
{
    if (loader_has_window(loader)) {
        complain("no interval has its middle between --from and --to");
    } else if (run_is_named(request->run)) {
        complain_of_unknown_run(request);
    } else if (!loader_has(loader, IN_THREADS)) {
        complain(
            "these reports hold no threads or regions; the table and json formats show energy");
    } else {
        complain("warning: the reports have no rows: the program is still running, or was killed "
                 "before it wrote any");
        return false;
    }
    return true;
}

static void warn_of_mixtures(const struct report *report)
{
    const struct summary *summary = &report->summary;
    char *names = name_runs(summary);
    if (summary->run_count > 1 && !(report->keys & KEY_RUN) && !summary->joined)
        complain("warning: these reports mix %zu runs (%s), which are kept apart; choose one with "
                 "--run ID or --run latest",
                 summary->run_count, names);
    free(names);
    struct group all = {0};
    for (size_t index = 0; index < summary->run_count; index++)
        group_add_group(&all, &summary->runs[index]->total);
    if (all.modes_differ)
        complain("warning: these reports mix modes: some rows count events in user mode only, and "
                 "others in user+kernel, so their counts do not compare");
    group_release(&all);
}

static void warn_of_gaps(const struct summary *summary)
{
    for (size_t index = 0; index < summary->run_count; index++) {
        struct findings findings = findings_of(summary->runs[index]);
        for (const struct finding *finding = findings.list;
             finding < findings.list + findings.count; finding++)
            if (finding->is_gap)
                complain("warning: in run %s: %s", summary->runs[index]->id, finding->text);
        findings_release(&findings);
    }
}

/* Empty cells have their own remarks. These metrics lack whole columns. */
static void warn_of_empty_metrics(const struct report *report)
{
    char *unrecorded = NULL;
    FOR_EACH_COLUMN(metric, &report->choice.all) {
        if (!metric->is_asked || !metric->binding)
            continue;
        const struct binding *binding = metric->binding;
        const char *lacking = binding_lacks_in_regions(binding);
        if (!binding->formula.step_count)
            must_append(&unrecorded, ",", "%s", metric->name);
        else if (lacking && !binding->instead && (report->keys & KEY_REGION))
            complain("warning: %s is empty, since regions have no %s. They have wall_ns, calls and "
                     "the events, of which task-clock is their CPU time",
                     metric->name, lacking);
    }
    if (unrecorded)
        complain("warning: these reports lack the events for %s. Record them with: pcrun -M %s",
                 unrecorded, unrecorded);
    free(unrecorded);
}

static bool has_what_is_asked(const struct report *report, const struct file_query *files)
{
    if (!loader_has(report->loader, IN_ALL))
        complain("found no report in %s%s; 'pcrun -o PATH' keeps one", files->paths[0],
                 files->path_count > 1 ? " or the other paths" : "");
    else if ((loader_has_window(report->loader) || report->keys & KEY_INTERVAL) &&
             !loader_has(report->loader, IN_INTERVALS))
        complain("%s intervals, and these reports have none; record them with 'pcrun -I 1s'",
                 report->keys & KEY_INTERVAL ? "--by interval needs" : "--from and --to need");
    else if ((report->keys & KEY_REGION) && !loader_has(report->loader, IN_REGIONS))
        complain("--by region needs regions, and these reports have none; mark some with pcshim.h, "
                 "or use 'pcrun --regions'");
    else if ((report->keys & KEY_WAIT) && !loader_has(report->loader, IN_WAITS))
        complain(
            "--by wait needs waits, and these reports have none; record them with 'pcrun --waits'");
    else
        return true;
    return false;
}

/* Returns an exit status. */
static int load(struct report *report, const struct print_request *request,
                const struct report_format *format)
{
    struct print_options options = request->options;
    if (!report->loader || (!request->own && !has_what_is_asked(report, &request->load.files)))
        return EXIT_FAILURE;
    if ((report->keys & KEY_REGION) && !loader_has(report->loader, IN_REGIONS)) {
        complain("warning: the program reported no regions, so here are its threads");
        report->keys &= ~(unsigned)KEY_REGION;
        options.columns = options.sort = NULL;
    }
    if (!report->keys && loader_has(report->loader, IN_REGIONS) &&
        !loader_has(report->loader, IN_MAIN | IN_INTERVALS))
        report->keys = KEY_REGION;
    unsigned keys = report->keys ? report->keys : format->usual_keys;
    bool streams = format->streams_threads && keys_keep_threads(keys) && !options.sort;
    struct summary_request wanted = {streams ? 0 : keys, format->parts, request->own};
    if (!summary_load(&report->summary, report->loader, wanted))
        return EXIT_FAILURE;
    if (!report->summary.run_count && complain_of_no_rows(report->loader, &request->load))
        return EXIT_FAILURE;
    /* Only now are all the columns known: a file may have a second header. */
    report->amounts = loader_amounts(report->loader);
    if (!request->own && !metrics_suit_runs(request->metrics, &report->summary))
        return EXIT_BAD_CALL;
    if (!choice_parse(&report->choice, report->amounts, keys, options.columns, options.sort,
                      request->metrics))
        return EXIT_BAD_CALL;
    warn_of_empty_metrics(report);
    if (format->is_for_people)
        choice_name_levels(&report->choice, &report->summary);
    return 0;
}

/* The summary tells only which runs there are. */
static int print_functions(struct report *report, const struct print_request *request,
                           const struct report_format *format, FILE *out)
{
    bool fine = report->loader &&
                summary_load(&report->summary, report->loader,
                             (struct summary_request){.own = request->own}) &&
                by_function_print(report, report->keys, format->name, request->options.sort, out);
    return fine ? 0 : EXIT_FAILURE;
}

static int print_rows(struct report *report, const struct print_request *request,
                      const struct report_format *format, FILE *out)
{
    int status = load(report, request, format);
    if (status != 0)
        return status;
    warn_of_mixtures(report);
    if (!format->shows_findings)
        warn_of_gaps(&report->summary);
    if (request->own || isatty(STDOUT_FILENO))
        loader_hide_progress(report->loader);
    return format->print(report, out) ? 0 : EXIT_FAILURE;
}

int report_print(const struct print_request *request, FILE *out)
{
    struct load_request loading = request->load;
    struct report report = {
        .separator = request->options.separator ? request->options.separator : ",",
        .how_to_see_callers = request->how_to_see_callers ? request->how_to_see_callers
                                                          : " 'pcshim flame' shows their callers."};
    if (!print_options_valid(&request->options, NULL, NULL) ||
        !window_parse(&(struct window){0}, loading.from, loading.to))
        return EXIT_BAD_CALL;
    if (request->options.top)
        top_parse(request->options.top, &report.top);
    if (request->options.by)
        group_keys_parse(request->options.by, &report.keys);
    if ((report.keys & (KEY_REGION | KEY_WAIT)) && (loading.from || loading.to)) {
        complain("--from and --to cannot cut %s, which are totals over the whole run",
                 report.keys & KEY_WAIT ? "waits" : "regions");
        return EXIT_BAD_CALL;
    }
    const struct report_format *format = format_named(request->options.format);
    if (strcmp(format->name, "table") == 0)
        grids_fit_terminal(request->own ? STDERR_FILENO : STDOUT_FILENO);
    loading.is_derived = column_name_is_derived;
    report.loader = loader_open(&loading);
    int status = report.keys & KEY_FUNCTION ? print_functions(&report, request, format, out)
                                            : print_rows(&report, request, format, out);
    choice_release(&report.choice);
    summary_release(&report.summary);
    loader_close(report.loader);
    return status;
}
