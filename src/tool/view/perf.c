/* perf.c: lines as 'perf stat -x,' writes them:
 * [WHO,]VALUE,UNIT,EVENT,RUNNING NS,PERCENT RUNNING,METRIC,METRIC'S UNIT */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"
#include "tool/model/coverage.h"
#include "tool/model/formulas.h"
#include "tool/view/report.h"

struct listing {
    FILE *out;
    const struct report *report;
    bool warned;
};

/* Each comma becomes the separator, so no argument may hold one. */
__attribute__((format(printf, 2, 3))) static void put_fields(const struct listing *listing,
                                                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    for (const char *at = text; *at; at++)
        if (*at == ',')
            fputs(listing->report->separator, listing->out);
        else
            fputc(*at, listing->out);
    free(text);
}

/* perf quotes nothing, so a separator in a name would shift every field. */
static void write_who(const struct listing *listing, const struct group *group)
{
    const struct loaded_row *row = group->first;
    unsigned keys = listing->report->keys;
    char *label = keys_keep_threads(keys)
                      ? must_format("%s-%" PRIu64, row->text[COLUMN_NAME], row->number[COLUMN_TID])
                      : must_format("%s", keys & ~(unsigned)KEY_RUN ? group->label : "");
    bool with_run =
        (listing->report->summary.run_count > 1 && !keys_join_runs(keys)) || (keys & KEY_RUN);
    char *whole = must_format("%s%s%s", with_run ? row->text[COLUMN_RUN] : "",
                              with_run && *label ? " " : "", label);
    char *safe = printable_copy(whole);
    const char *separator = listing->report->separator;
    for (char *found = safe; (found = strstr(found, separator)); found++)
        *found = '_';
    fprintf(listing->out, "%s%s", safe, separator);
    free(safe);
    free(whole);
    free(label);
}

static void write_derived(const struct listing *listing, const struct line *line,
                          const struct column *event)
{
    const struct group *group = line->group;
    int amount = event->inputs[0];
    double wall_ns = group_figure(group, AMOUNT_WALL_NS);
    if (strstr(event->name, "-clock") && event->unit == UNIT_NS && wall_ns > 0) {
        put_fields(listing, "%.3f,CPUs utilized\n", group_figure(group, amount) / wall_ns);
        return;
    }
    FOR_EACH_COLUMN(ratio, &listing->report->choice.all) {
        if (!column_is_event_ratio(ratio) || !ratio->binding->event_count ||
            binding_for(ratio, group)->events[0] != amount)
            continue;
        struct datum datum = column_read(ratio, line);
        if (datum.kind == DATUM_REAL) {
            put_fields(listing, "%.2f,%s\n",
                       ratio->unit == UNIT_SHARE ? 100 * datum.number : datum.number,
                       after_prefix(ratio->title, "IPC") ? "insn per cycle" : ratio->title);
            return;
        }
    }
    static const char *const prefixes[] = {"", "K", "M", "G"};
    double rate = event->unit == UNIT_NS ? -1 : group_rate(group, amount);
    size_t prefix = 0;
    for (; rate > 1000 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        rate /= 1000;
    if (rate < 0)
        put_fields(listing, ",\n");
    else
        put_fields(listing, "%.3f,%s/sec\n", rate, prefixes[prefix]);
}

static void write_event(struct listing *listing, const struct line *line,
                        const struct column *event)
{
    const struct group *group = line->group;
    int amount = event->inputs[0];
    struct datum datum = column_read(event, line);
    const char *unit = event->unit == UNIT_NS ? "msec" : "";
    if (line->keys)
        write_who(listing, group);
    if (datum.kind != DATUM_WHOLE) {
        bool unsupported = (group->notes & NOTE_UNSUPPORTED) && !(group->notes & NOTE_NEVER_RAN) &&
                           row_amount(group->first, amount).in_file;
        put_fields(listing, "%s,%s,", unsupported ? "<not supported>" : "<not counted>", unit);
        fputs(event->name, listing->out);
        put_fields(listing, ",0,%s,,\n", unsupported ? "100.00" : "0.00");
        return;
    }
    put_fields(listing, "%s,%s,",
               (*unit ? figure_format("%.2f", datum.number / 1e6) : figure_exact(datum.whole)).text,
               unit);
    fputs(event->name, listing->out);
    put_fields(listing, ",%.0f,%.2f,", group_counted_ns(group, amount),
               100 * group_counted_share(group, amount));
    write_derived(listing, line, event);
    if (datum.partial && !group->lacks_rows && !listing->warned) {
        complain("warning: %s is a partial sum: some rows have no such count. The percentage on "
                 "each line says how much of the CPU time it covers",
                 event->name);
        listing->warned = true;
    }
}

/* Ratios of two events stand on their numerators' lines, and GHz is only a by-product. */
static bool has_own_line(const struct column *column, bool is_chosen)
{
    if (!column->binding)
        return false;
    if (is_chosen)
        return true;
    return !column_is_event_ratio(column) &&
           (column->is_asked || column->binding->form != METRIC_CLOCK);
}

/* As perf writes an event's further metrics: with nothing in the fields before. */
static void write_metric(const struct listing *listing, const struct line *line,
                         const struct column *metric)
{
    struct datum datum = column_read(metric, line);
    bool is_share = metric->unit == UNIT_SHARE;
    if (line->keys)
        write_who(listing, line->group);
    put_fields(listing, ",,,,,%s,%s",
               datum.kind > DATUM_MISSING
                   ? figure_format("%.12g", (is_share ? 100 : 1) * datum.number).text
                   : "",
               is_share ? "%  " : "");
    char *name = printable_copy(metric->name);
    fprintf(listing->out, "%s\n", name);
    free(name);
}

static void write_line(const struct line *line, void *context)
{
    struct listing *listing = context;
    const struct choice *choice = &listing->report->choice;
    if (!line->keys && listing->report->summary.run_count > 1) {
        char *run = printable_copy(line->group->first->text[COLUMN_RUN]);
        fprintf(listing->out, "# run %s\n", run);
        free(run);
    }
    FOR_EACH_COLUMN(column, choice->chosen.count ? &choice->chosen : &choice->all)
        if (column->kind == COLUMN_IS_AMOUNT &&
            (choice->chosen.count || line->amounts->list[column->inputs[0]].is_event))
            write_event(listing, line, column);
        else if (has_own_line(column, choice->chosen.count))
            write_metric(listing, line, column);
}

static bool print_perf(const struct report *report, FILE *out)
{
    FOR_EACH_COLUMN(column, &report->choice.chosen)
        if (column->kind != COLUMN_IS_AMOUNT && !column->binding)
            complain("warning: perf's format has lines for counts, times and metrics only, so %s "
                     "is left out",
                     column->name);
    return report_lines(report, report->keys, write_line, &(struct listing){out, report, false});
}

REPORT_FORMAT(perf_format) = {.name = "perf", .streams_threads = true, .print = print_perf};
