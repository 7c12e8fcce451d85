#include "tool/view/report.h"

#include "tool/model/findings.h"
#include "tool/model/remarks.h"
#include "tool/read/load.h"

struct line run_total_line(const struct run_summary *run, unsigned keys)
{
    const struct group *total = keys & KEY_REGION ? &run->region_total
                                : keys & KEY_WAIT ? &run->wait_total
                                                  : &run->total;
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

bool report_lines(const struct report *report, unsigned keys, line_visitor *visit, void *context)
{
    if (keys_keep_threads(keys) && !report->choice.sort)
        return loader_threads(report->loader, stream_thread,
                              &(struct stream){report, keys, NULL, visit, context});
    for (size_t index = 0; index < report->summary.run_count; index++) {
        struct groups groups = report->summary.runs[index]->groups;
        struct line line = run_total_line(report->summary.runs[index], keys);
        groups_sort_by_label(groups);
        groups_sort_by_choice(groups, &report->choice, &line);
        for (size_t group = 0; group < groups.count; group++) {
            line.group = groups.list[group];
            visit(&line, context);
        }
    }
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
