/* format.h: an output format of 'pcshim report'. Each lies in a file of its own:
 *
 *     REPORT_FORMAT(html_format) = {.name = "html", .print = print_html};
 */
#pragma once

#include "tool/merge/summary.h"
#include "tool/report/report.h"

struct report {
    const struct report_request *request;
    struct loader *loader; /* open, and narrowed to the run and window that were asked for */
    unsigned keys;         /* from --by (merge/group.h), or 0 */
};

struct report_format {
    const char *name;
    /* Returns false having complained. */
    bool (*print)(const struct report *report, FILE *out);
};

/* summary_load, with the warnings of mixed runs and modes, and a complaint if there is no row.
 * It can succeed with no run. */
bool report_summarize(const struct report *report, unsigned keys, unsigned parts,
                      struct summary *summary);

/* Warns of missing ranks and killed processes, for formats that have no place to say so. */
void report_warn_of_gaps(const struct summary *summary);

DECLARE_TABLE(const struct report_format, pcshim_formats);
#define REPORT_FORMAT(name) static const struct report_format name TABLE_ENTRY(pcshim_formats)
