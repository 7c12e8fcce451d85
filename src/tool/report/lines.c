#include "tool/report/lines.h"

#include <unistd.h>

#include "tool/report/fields.h"

bool lines_load(const struct report *report, unsigned keys, unsigned parts, struct summary *summary)
{
    if (!report_summarize(report, keys_keep_threads(keys) ? 0 : keys, parts, summary))
        return false;
    report_warn_of_gaps(summary);
    return true;
}

struct stream {
    line_visitor *visit;
    void *context;
};

static void stream_thread(const struct loaded_row *row, void *context)
{
    const struct stream *stream = context;
    struct group group = {0};
    group_add_row(&group, row);
    stream->visit(&group, stream->context);
    group_release(&group);
}

bool lines_visit(const struct report *report, unsigned keys, const struct summary *summary,
                 line_visitor *visit, void *context)
{
    if (report->request->outcome || isatty(STDOUT_FILENO))
        loader_hide_progress(report->loader);
    if (keys_keep_threads(keys))
        return loader_threads(report->loader, stream_thread, &(struct stream){visit, context});
    for (size_t run = 0; run < summary->run_count; run++) {
        struct groups groups =
            keys & KEY_REGION ? summary->runs[run]->regions : summary->runs[run]->groups;
        groups_sort_by_label(groups);
        for (size_t index = 0; index < groups.count; index++)
            visit(groups.list[index], context);
    }
    return true;
}
