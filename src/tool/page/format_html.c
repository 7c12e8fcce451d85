/* format_html.c: the report as one web page, which needs no other file and no network. */
#include <stdlib.h>
#include <string.h>

#include "sys/text.h"
#include "tool/page/assets.h"
#include "tool/page/data.h"
#include "tool/table/sections.h"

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
static void write_plain_table(const struct report *report, const struct summary *summary, FILE *out)
{
    char *text = NULL;
    size_t size;
    FILE *table = summary->run_count ? open_memstream(&text, &size) : NULL;
    if (!table)
        return;
    struct page page = {.out = table,
                        .metrics = summary->metrics,
                        .run = summary->runs[summary->run_count - 1],
                        .has_window = loader_has_window(report->loader)};
    section_groups(&page, page.run->groups, &page.run->total, KEY_POOL);
    section_ranks(&page);
    section_regions(&page);
    section_energy(&page);
    section_remarks(&page);
    fclose(table);
    for (const char *at = text; at && *at; at++)
        *at == '<' || *at == '&' ? fprintf(out, "&#%d;", *at) : fputc(*at, out);
    free(text);
}

/* The template's slots are spelled {{name}}. */
static void fill_template(const struct report *report, const struct summary *summary, json_t *data,
                          FILE *out)
{
    const char *rest = page_template;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (after_prefix(slot, "{{style}}"))
            fputs(page_style, out);
        else if (after_prefix(slot, "{{script}}"))
            fputs(page_script, out);
        else if (after_prefix(slot, "{{table}}"))
            write_plain_table(report, summary, out);
        else
            json_dump_callback(data, write_json_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(7));
    }
    fputs(rest, out);
}

static bool print_html(const struct report *report, FILE *out)
{
    struct summary summary;
    json_start();
    json_t *data = report_summarize(report, KEY_POOL, WITH_REGIONS | WITH_ENERGY, &summary)
                       ? page_data(report, &summary)
                       : NULL;
    bool fine = data != NULL;
    if (fine)
        fill_template(report, &summary, data, out);
    json_decref(data);
    summary_release(&summary);
    return fine;
}

REPORT_FORMAT(html_format) = {.name = "html", .print = print_html};
