/* format_perf.c: lines as 'perf stat -x,' writes them:
 * [WHO,]VALUE,UNIT,EVENT,RUNNING NS,PERCENT RUNNING,METRIC,METRIC'S UNIT */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/command.h"
#include "tool/merge/measure.h"
#include "tool/merge/spread.h"
#include "tool/report/fields.h"
#include "tool/report/lines.h"
#include "tool/table/figure.h"
#include "tool/table/grid.h"

struct listing {
    FILE *out;
    const struct summary *summary;
    unsigned keys;
    bool warned;
};

/* perf quotes nothing, so a comma in a name would shift every field. */
static void write_who(const struct listing *listing, const struct group *group)
{
    const struct loaded_row *row = group->first;
    char *label = keys_keep_threads(listing->keys)
                      ? must_format("%s-%" PRIu64, row->text[COLUMN_NAME], row->tid)
                      : must_format("%s", listing->keys & ~(unsigned)KEY_RUN ? group->label : "");
    bool with_run = listing->summary->run_count > 1 || (listing->keys & KEY_RUN);
    char *whole = must_format("%s%s%s", with_run ? row->text[COLUMN_RUN] : "",
                              with_run && *label ? " " : "", label);
    char *safe = text_fitted(whole, SIZE_MAX);
    for (char *comma = safe; (comma = strchr(comma, ','));)
        *comma = '_';
    fprintf(listing->out, "%s,", safe);
    free(safe);
    free(whole);
    free(label);
}

/* perf's share of the time in which the event was counted. Rows that lack it lower that. */
static double counted_share(const struct metrics *metrics, const struct group *group, int metric)
{
    double share = 1, whole = (double)group_tally(group, METRIC_CPU_NS)->sum;
    if (group_is_estimate(group, metrics, metric)) {
        int running = metrics_find_raw(metrics, metric, RAW_RUNNING_SUFFIX);
        int enabled = metrics_find_raw(metrics, metric, RAW_ENABLED_SUFFIX);
        share = group_can_divide(group, running, enabled)
                    ? group_figure(group, running) / group_figure(group, enabled)
                    : MAX_OF(group->counted_pct, 0) / 100;
    }
    return whole > 0 ? share * (double)group_tally(group, metric)->cpu_ns / whole : share;
}

static void write_derived(const struct listing *listing, const struct group *group, int metric)
{
    const struct metrics *metrics = listing->summary->metrics;
    const char *name = metrics->list[metric].name;
    double wall_ns = group_figure(group, METRIC_WALL_NS);
    if (strstr(name, "-clock") && metric_is_time(metrics, metric) && wall_ns > 0) {
        fprintf(listing->out, "%.3f,CPUs utilized\n", group_figure(group, metric) / wall_ns);
        return;
    }
    struct found_ratio found[FOUND_RATIOS_MAX];
    for (size_t index = 0, count = ratios_find(metrics, group, found); index < count; index++) {
        const struct found_ratio *ratio = &found[index];
        double value = ratio_value(ratio, group);
        if (ratio->numerator == metric && value >= 0) {
            fprintf(listing->out, "%.2f,%s\n", ratio->form == RATIO_PERCENT ? 100 * value : value,
                    after_prefix(ratio->title, "IPC") ? "insn per cycle" : ratio->title);
            return;
        }
    }
    static const char *const prefixes[] = {"", "K", "M", "G"};
    double cpu_ns = (double)group_tally(group, metric)->cpu_ns;
    if (cpu_ns <= 0 || metric_is_time(metrics, metric)) {
        fputs(",\n", listing->out);
        return;
    }
    double rate = group_figure(group, metric) * 1e9 / cpu_ns;
    size_t prefix = 0;
    for (; rate > 1000 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        rate /= 1000;
    fprintf(listing->out, "%.3f,%s/sec\n", rate, prefixes[prefix]);
}

static void write_event(struct listing *listing, const struct group *group, int metric)
{
    const struct metrics *metrics = listing->summary->metrics;
    const struct sum *tally = group_tally(group, metric);
    const char *name = metrics->list[metric].name;
    const char *unit = metric_is_time(metrics, metric) ? "msec" : "";
    if (listing->keys)
        write_who(listing, group);
    if (!tally->rows) {
        bool unsupported = (group->notes & NOTE_UNSUPPORTED) && !(group->notes & NOTE_NEVER_RAN) &&
                           row_count(group->first, metric).in_file;
        fprintf(listing->out, "%s,%s,%s,0,%s,,\n",
                unsupported ? "<not supported>" : "<not counted>", unit, name,
                unsupported ? "100.00" : "0.00");
        return;
    }
    double share = counted_share(metrics, group, metric);
    fprintf(
        listing->out, "%s,%s,%s,%.0f,%.2f,",
        (*unit ? figure_format("%.2f", (double)tally->sum / 1e6) : figure_exact(tally->sum)).text,
        unit, name, share * group_weight(group), 100 * share);
    write_derived(listing, group, metric);
    if (group_falls_short(group, metric) && !listing->warned) {
        complain("warning: %s is a partial sum: some rows have no such count. The percentage on "
                 "each line says how much of the CPU time it covers",
                 name);
        listing->warned = true;
    }
}

static void write_group(const struct group *group, void *context)
{
    struct listing *listing = context;
    const struct metrics *metrics = listing->summary->metrics;
    if (!listing->keys && listing->summary->run_count > 1) {
        char *run = text_fitted(group->first->text[COLUMN_RUN], SIZE_MAX);
        fprintf(listing->out, "# run %s\n", run);
        free(run);
    }
    for (int metric = METRIC_FIRST_EVENT; metric < metrics->count; metric++)
        if (!metrics->list[metric].raw)
            write_event(listing, group, metric);
}

static bool print_perf(const struct report *report, FILE *out)
{
    struct summary summary;
    struct listing listing = {out, &summary, report->keys, false};
    bool fine = lines_load(report, report->keys, 0, &summary) &&
                lines_visit(report, report->keys, &summary, write_group, &listing);
    summary_release(&summary);
    return fine;
}

REPORT_FORMAT(perf_format) = {.name = "perf", .print = print_perf};
