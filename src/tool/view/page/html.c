/* html.c: the report as one web page, which needs no other file and no network. */
#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/base/embed.h"
#include "tool/view/page/listing.h"
#include "tool/view/table/table.h"

#define WEB(name) FILE_BYTES("view/page/web/" name)

EMBED(page_template, WEB("page.html"));
EMBED(page_style, WEB("page.css"));
/* One script, in which each file may use those before it. */
// clang-format off
EMBED(page_script, WEB("data.js") WEB("dom.js") WEB("table.js") WEB("plot.js") WEB("axis.js")
                   WEB("timeline.js") WEB("charts.js") WEB("sections.js") WEB("samples.js")
                   WEB("runs.js") WEB("threads.js") WEB("paper.js") WEB("main.js"));
// clang-format on

/* "<" can only be inside a JSON string, and without one nothing can end the script element. */
static int write_json_piece(const char *piece, size_t length, void *out)
{
    for (const char *angle; (angle = memchr(piece, '<', length));) {
        fwrite(piece, 1, (size_t)(angle - piece), out);
        fputs("\\u003c", out);
        length -= (size_t)(angle + 1 - piece);
        piece = angle + 1;
    }
    fwrite(piece, 1, length, out);
    return 0;
}

/* For viewers that run no scripts, such as mail programs and some CI servers. */
static void write_plain_table(const struct report *report, FILE *out)
{
    const struct summary *summary = &report->summary;
    if (!summary->run_count)
        return;
    char *text;
    FILE *table = must_open_string(&text);
    table_print_body(&(struct table){.out = table,
                                     .report = report,
                                     .run = summary->runs[summary->run_count - 1]},
                     false);
    fclose(table);
    for (const char *at = text; *at; at++)
        fprintf(out, *at == '<' || *at == '&' ? "&#%d;" : "%c", *at);
    free(text);
}

/* The template's slots are spelled {{name}}. */
static void fill_template(const struct report *report, json_t *data, FILE *out)
{
    const char *rest = page_template;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (after_prefix(slot, "{{style}}"))
            fputs(page_style, out);
        else if (after_prefix(slot, "{{script}}"))
            fputs(page_script, out);
        else if (after_prefix(slot, "{{table}}"))
            write_plain_table(report, out);
        else
            json_dump_callback(data, write_json_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(7));
    }
    fputs(rest, out);
}

static bool print_html(const struct report *report, FILE *out)
{
    json_t *data = page_data(report);
    if (!data)
        return false;
    fill_template(report, data, out);
    json_decref(data);
    return true;
}

REPORT_FORMAT(html_format) = {.name = "html",
                              .usual_keys = KEY_POOL,
                              .parts = WITH_POOLS | WITH_PLACES | WITH_REGIONS | WITH_ENERGY |
                                       WITH_WAITS,
                              .shows_findings = true,
                              .is_for_people = true,
                              .print = print_html};
