/* format_csv.c: merged rows under the report's own column names. */
#include <stdlib.h>
#include <string.h>

#include "format/cell.h"
#include "tool/command.h"
#include "tool/report/fields.h"
#include "tool/report/lines.h"
#include "tool/table/figure.h"

struct csv {
    FILE *out;
    const struct metrics *metrics;
    unsigned keys;
    bool line_started;
    char *cell;
    size_t cell_size;
};

static void start_cell(struct csv *csv)
{
    if (csv->line_started)
        putc_unlocked(',', csv->out);
    csv->line_started = true;
}

static void write_text(struct csv *csv, const char *string)
{
    size_t size = 3 * strlen(string) + 4; /* a broken byte becomes three */
    if (size > csv->cell_size)
        csv->cell = must_resize(csv->cell, csv->cell_size = size, 1);
    struct text cell = text_over(csv->cell, csv->cell_size);
    cell_put_text(&cell, string);
    fputs_unlocked(cell.data, csv->out);
}

static void write_name(const struct field *field, void *csv)
{
    char *name = must_format("%s%s", field->name, field->suffix);
    start_cell(csv);
    write_text(csv, name);
    free(name);
}

static void write_value(const struct field *field, void *context)
{
    struct csv *csv = context;
    start_cell(csv);
    if (field->type == FIELD_TEXT)
        write_text(csv, field->text);
    else if (field->type == FIELD_INTEGER)
        fputs_unlocked(figure_exact(field->integer).text, csv->out);
    else if (field->type == FIELD_REAL)
        fprintf(csv->out, "%.2f", field->real);
}

static void write_line(struct csv *csv, const struct group *group, field_visitor *write_cell)
{
    csv->line_started = false;
    fields_of_group(group, csv->metrics, csv->keys, write_cell, csv);
    putc_unlocked('\n', csv->out);
}

static void write_group(const struct group *group, void *csv)
{
    write_line(csv, group, write_value);
}

static bool print_csv(const struct report *report, FILE *out)
{
    struct csv csv = {.out = out,
                      .metrics = loader_metrics(report->loader),
                      .keys = report->keys ? report->keys : KEY_THREAD};
    struct summary summary;
    bool fine = lines_load(report, csv.keys, 0, &summary);
    if (fine) {
        write_line(&csv, &(struct group){0}, write_name);
        fine = lines_visit(report, csv.keys, &summary, write_group, &csv);
    }
    summary_release(&summary);
    free(csv.cell);
    return fine;
}

REPORT_FORMAT(csv_format) = {.name = "csv", .print = print_csv};
