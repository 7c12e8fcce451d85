/* report.h: what a format draws. Each format lies in a file of its own:
 *
 *     REPORT_FORMAT(html_format) = {.name = "html", .print = print_html};
 */
#pragma once

#include <stdio.h>

#include "tool/base/json.h"
#include "tool/model/selection.h"
#include "tool/model/summary.h"
#include "tool/profile/profile.h"

struct report {
    struct loader *loader; /* open, and narrowed to the run and window that were asked for */
    const struct amounts *amounts;
    struct summary summary;
    unsigned keys; /* from --by, or 0 */
    struct choice choice;
    size_t top;                     /* from --top, or 0 */
    const char *separator;          /* of the fields in perf's format */
    const char *how_to_see_callers; /* a sentence that starts with a space, or nothing */
};

struct report_format {
    const char *name;
    unsigned usual_keys;  /* without --by */
    unsigned parts;       /* the summary_parts that it needs */
    bool streams_threads; /* it takes them from report_lines, not from the summary */
    bool shows_findings;  /* otherwise the gaps among them become warnings */
    bool is_for_people;   /* no script relies on its titles, so they may depend on the CPU */
    bool (*print)(const struct report *report, FILE *out); /* false after a complaint */
};

DECLARE_TABLE(const struct report_format, pcshim_formats);
#define REPORT_FORMAT(name) static const struct report_format name TABLE_ENTRY(pcshim_formats)

/* The line that a run's table by these keys would end with. */
struct line run_total_line(const struct run_summary *run, unsigned keys);

typedef void line_visitor(const struct line *line, void *context);

/* The lines of a format for programs: run by run, by --sort or else by their labels. Unsorted
 * threads are read again and streamed, so that a million of them take no memory. */
bool report_lines(const struct report *report, unsigned keys, line_visitor *visit, void *context);

/* Returns whether the run has a sample file. Free the profile in any case. */
bool report_samples(const struct report *report, const struct run_summary *run,
                    struct profile_request request, struct profile *profile);

/* Says under a table that --top has cut this many lines, if any. */
void print_left_out(size_t count, FILE *out);

/* A JSON array of the ranks that stand out. */
struct spread;
json_t *outliers_as_json(const struct spread *spread);

/* null where the value is negative, which means not known. */
json_t *real_if_known(double value);

/* For the formats that are JSON. Each text goes through spell. */
json_t *findings_as_json(const struct run_summary *run, json_t *(*spell)(const char *text));
json_t *remarks_as_json(const struct run_summary *run, json_t *(*spell)(const char *text));
