/* csv.c: merged rows under the report's own column names. */
#include <stdlib.h>

#include "format/cell.h"
#include "tool/base/message.h"
#include "tool/model/formulas.h"
#include "tool/read/records.h"
#include "tool/view/report.h"

enum { CELL_MAX = CELL_SIZE_FOR(RECORD_MAX) };

struct csv {
    FILE *out;
    struct columns columns;
    struct text line;
};

/* printf would take a quarter of the time for a million threads. */
static void put_real(struct text *cell, double number, unsigned decimals)
{
    uint64_t unit = decimals == 2 ? 100 : 1000000;
    wide_count scaled = (wide_count)(number * (double)unit + 0.5);
    text_put(cell, figure_exact(scaled / unit).text);
    text_put_char(cell, '.');
    text_put_padded(cell, (uint64_t)(scaled % unit), 10, decimals);
}

static void write_cell(struct csv *csv, const struct column *column, struct datum datum)
{
    if (datum.kind == DATUM_TEXT)
        cell_put_text(&csv->line, datum.text);
    else if (datum.kind == DATUM_WHOLE && datum.whole <= UINT64_MAX)
        text_put_unsigned(&csv->line, (uint64_t)datum.whole);
    else if (datum.kind == DATUM_WHOLE)
        text_put(&csv->line, figure_exact(datum.whole).text);
    else if (datum.kind == DATUM_REAL && column->binding && column->binding->form > METRIC_PART)
        text_put(&csv->line, figure_format("%.12g", datum.number).text); /* of any size or sign */
    else if (datum.kind == DATUM_REAL)
        put_real(&csv->line, datum.number, column->unit == UNIT_PERCENT ? 2 : 6);
    bool ends_line = column + 1 == csv->columns.list + csv->columns.count;
    text_put_char(&csv->line, ends_line ? '\n' : ',');
    if (ends_line || csv->line.length > CELL_MAX) {
        fwrite(csv->line.data, 1, csv->line.length, csv->out);
        text_cut(&csv->line, 0);
    }
}

static void write_line(const struct line *line, void *context)
{
    struct csv *csv = context;
    FOR_EACH_COLUMN(column, &csv->columns)
        write_cell(csv, column, column_read(column, line));
}

static bool print_csv(const struct report *report, FILE *out)
{
    unsigned keys = report->keys ? report->keys : KEY_THREAD;
    struct csv csv = {out, columns_for_programs(&report->choice, report->amounts, keys),
                      text_over(must_resize(NULL, 2 * CELL_MAX, 1), 2 * CELL_MAX)};
    FOR_EACH_COLUMN(column, &csv.columns)
        write_cell(&csv, column, (struct datum){.kind = DATUM_TEXT, .text = column->name});
    bool fine = report_lines(report, keys, write_line, &csv);
    columns_release(&csv.columns);
    free(csv.line.data);
    return fine;
}

REPORT_FORMAT(csv_format) = {
    .name = "csv", .usual_keys = KEY_THREAD, .streams_threads = true, .print = print_csv};
