#include "tool/view/table/sheet.h"

#include "tool/base/grid.h"
#include "tool/model/spread.h"

static const char *const statistics[] = {"min", "mean", "max"};

static void fill_statistics(const struct sheet *sheet, struct grid *grid, size_t index)
{
    const struct column *column = &sheet->columns.list[index];
    struct spread spread = spread_of(sheet->compared, column->inputs[0]);
    const double values[] = {spread.min, spread.mean, spread.max};
    bool estimate = column_read(column, &sheet->total).estimate;
    for (size_t line = 0; spread.count && line < COUNT_OF(values); line++)
        grid_set(grid, sheet->line_count + 1 + line, index + 1,
                 figure_marked(figure_in(column->unit, values[line]), false, estimate).text);
    spread_release(&spread);
}

/* Returns the marks that the column has. */
static struct datum fill_column(const struct sheet *sheet, struct grid *grid, size_t index)
{
    const struct column *column = &sheet->columns.list[index];
    bool is_crowded = sheet->total.keys & (KEY_POOL | KEY_NAME | KEY_REGION);
    grid_set(grid, 0, index + 1, is_crowded && column->brief ? column->brief : column->title);
    if (sheet->total.keys & KEY_WAIT && column->unit == UNIT_TEXT && index < 63)
        grid->set_left |= UINT64_C(1) << (index + 1);
    struct datum marks = {0};
    struct line line = sheet->total;
    for (size_t row = 0; row < sheet->line_count; row++) {
        line.group = sheet->lines[row].group;
        line.is_sum = sheet->lines[row].is_sum;
        struct datum datum = column_read(column, &line);
        grid_set(grid, row + 1, index + 1,
                 datum.kind == DATUM_TEXT ? datum.text : datum_figure(datum, column->unit).text);
        marks.partial |= datum.partial;
        marks.estimate |= datum.estimate;
    }
    if (sheet->compared.count > 1 && column->kind == COLUMN_IS_AMOUNT)
        fill_statistics(sheet, grid, index);
    return marks;
}

void sheet_print(const struct sheet *sheet, FILE *out, bool *shows_partial, bool *shows_estimate)
{
    size_t extra_lines = sheet->compared.count > 1 ? COUNT_OF(statistics) : 0;
    struct grid grid = grid_create(1 + sheet->line_count + extra_lines, 1 + sheet->columns.count);
    grid_set(&grid, 0, 0, sheet->heading);
    for (size_t line = 0; line < sheet->line_count; line++)
        grid_set(&grid, 1 + line, 0, sheet->lines[line].label);
    for (size_t line = 0; line < extra_lines; line++)
        grid_set(&grid, 1 + sheet->line_count + line, 0, statistics[line]);
    for (int turn = 0; turn <= LAST_TURN; turn++) {
        for (size_t index = 0; index < sheet->columns.count; index++) {
            if (sheet->columns.list[index].turn != turn)
                continue;
            struct datum marks = fill_column(sheet, &grid, index);
            bool stays = turn == 0 || grid_keep_if_it_fits(&grid, index + 1);
            *shows_partial |= stays && marks.partial;
            *shows_estimate |= stays && marks.estimate;
        }
    }
    grid_print(&grid, out);
    grid_destroy(&grid);
}
