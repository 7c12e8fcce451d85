#include "tool/view/report.h"

#include "tool/base/grid.h"
#include "tool/model/findings.h"
#include "tool/model/remarks.h"
#include "tool/model/spread.h"

struct line run_total_line(const struct run_summary *run, unsigned keys)
{
    const struct group *total = &run->total;
    if (keys & KEY_REGION)
        total = &run->region_total;
    else if (keys & KEY_WAIT)
        total = &run->wait_total;
    return (struct line){run->amounts, keys, total, total, false};
}

struct stream {
    const struct report *report;
    unsigned keys;
    const struct run_summary *run; /* of the last row */
    line_visitor *visit;
    void *context;
};

static void stream_thread(const struct loaded_row *row, void *context)
{
    struct stream *stream = context;
    if (!stream->run || strcmp(stream->run->id, row->text[COLUMN_RUN]) != 0)
        stream->run = summary_find(&stream->report->summary, row->text[COLUMN_RUN]);
    struct group group = {0};
    group_add_row(&group, row);
    /* A file that is still being written may have gained a run. */
    const struct group *total = stream->run ? &stream->run->total : &group;
    stream->visit(&(struct line){stream->report->amounts, stream->keys, &group, total, false},
                  stream->context);
    group_release(&group);
}

static void visit_groups(const struct report *report, const struct run_summary *run, unsigned keys,
                         line_visitor *visit, void *context)
{
    struct line line = run_total_line(run, keys);
    groups_sort_by_label(run->groups);
    groups_sort_by_choice(run->groups, &report->choice, &line);
    for (size_t index = 0; index < run->groups.count; index++) {
        line.group = run->groups.list[index];
        visit(&line, context);
    }
}

bool report_lines(const struct report *report, unsigned keys, line_visitor *visit, void *context)
{
    if (keys_keep_threads(keys) && !report->choice.sort)
        return loader_threads(report->loader, stream_thread,
                              &(struct stream){report, keys, NULL, visit, context});
    const struct summary *summary = &report->summary;
    if (summary->joined)
        visit_groups(report, summary->joined, keys, visit, context);
    else
        for (size_t index = 0; index < summary->run_count; index++)
            visit_groups(report, summary->runs[index], keys, visit, context);
    return true;
}

/* Samples are not cut to a window, and would contradict the rest. */
bool report_samples(const struct report *report, const struct run_summary *run,
                    struct profile_request request, struct profile *profile)
{
    *profile = (struct profile){0};
    request.files = loader_files(report->loader);
    request.rows = report->loader;
    request.run = run->id;
    request.not_before_ns = run->outcome ? run->outcome->start_ns : 0;
    return !run->is_window && profile_load(profile, &request) && profile->event;
}

void print_left_out(size_t count, FILE *out)
{
    if (count)
        paragraph_print(out, "%s left out; 'pcshim report --top all' has them.",
                        figure_counted(count, "other is", "others are").text);
}

json_t *outliers_as_json(const struct spread *spread)
{
    json_t *ranks = json_array();
    for (size_t index = 0; index < spread->outlier_count; index++)
        json_array_append_new(
            ranks, json_count(spread->outliers[index].group->first->number[COLUMN_RANK]));
    return ranks;
}

json_t *real_if_known(double value)
{
    return value >= 0 ? json_real(value) : json_null();
}

json_t *findings_as_json(const struct run_summary *run, json_t *(*spell)(const char *text))
{
    struct findings findings = findings_of(run);
    json_t *list = json_array();
    for (size_t index = 0; index < findings.count; index++)
        json_array_append_new(list, json_pack("{ss so}", "kind", findings.list[index].kind, "text",
                                              spell(findings.list[index].text)));
    findings_release(&findings);
    return list;
}

json_t *remarks_as_json(const struct run_summary *run, json_t *(*spell)(const char *text))
{
    struct names remarks = remarks_of(run);
    json_t *list = json_array();
    for (size_t index = 0; index < remarks.count; index++)
        json_array_append_new(list, spell(remarks.items[index]));
    names_free(&remarks);
    return list;
}
