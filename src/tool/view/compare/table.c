/* table.c: for a terminal. Each quantity's pools stand under it. */
#include <stdlib.h>

#include "tool/base/grid.h"
#include "tool/base/message.h"
#include "tool/profile/symbols.h"
#include "tool/view/compare/print.h"

/* Frees the label. */
static void set_line(struct grid *grid, size_t row, char *label, struct cells cells)
{
    grid_set(grid, row, 0, label);
    for (size_t cell = 0; cell < CELL_COUNT; cell++)
        grid_set(grid, row, cell + 1, cells.at[cell].text);
    free(label);
}

static size_t pool_lines(const struct result *result)
{
    if (!result_shows_pools(result))
        return 0;
    return result->pools.count + (result->pools.left_out ? 1 : 0);
}

static void say(const char *sentence, FILE *out)
{
    paragraph_print(out, "%s", sentence);
}

static void print_functions(const struct judgement *judgement, FILE *out)
{
    size_t count = function_lines(judgement);
    if (!count)
        return;
    struct grid grid = grid_create(1 + count, 1 + CELL_COUNT);
    set_line(&grid, 0, must_format("functions that changed"), heading_cells(judgement));
    for (size_t i = 0; i < count; i++)
        set_line(&grid, 1 + i, symbol_shortened(judgement->difference->changed[i]->name),
                 function_cells(judgement->difference, i));
    fputc('\n', out);
    grid_print(&grid, out);
    grid_destroy(&grid);
}

void print_table(const struct judgement *judgement, FILE *out)
{
    for (int side = 0; side < judgement_side_count(judgement); side++) {
        char *label = text_fitted(judgement->labels[side], PAGE_WIDTH - 20);
        fprintf(out, "%s: %s   %s\n", judgement_side_name(judgement, side), label,
                figure_counted(judgement->runs[side], "run", "runs").text);
        free(label);
    }
    const struct result *end = judgement->results + judgement->count;
    size_t rows = 1, row = 0;
    for (const struct result *result = judgement->results; result < end; result++)
        rows += 1 + pool_lines(result);
    struct grid grid = grid_create(rows, 1 + CELL_COUNT);
    set_line(&grid, row++, must_format("%s", judgement->is_alone ? "in a run" : "mean of a run"),
             heading_cells(judgement));
    for (const struct result *result = judgement->results; result < end; result++) {
        const struct pool_changes *pools = &result->pools;
        set_line(&grid, row++, must_format("%s", result->quantity.name),
                 result_cells(judgement, result));
        for (size_t i = 0; i < pool_lines(result); i++) {
            if (i < pools->count)
                set_line(&grid, row++, must_format("  %s", pools->list[i].label),
                         pool_cells(judgement, result, &pools->list[i]));
            else
                set_line(&grid, row++, must_format("  %zu more", pools->left_out),
                         (struct cells){0});
        }
    }
    fputc('\n', out);
    grid_print(&grid, out);
    grid_destroy(&grid);
    print_functions(judgement, out);
    if (!judgement->is_alone)
        fprintf(out, "\nverdict: %s\n", verdict_word(judgement->verdict));
    judgement_explain(judgement, say, out);
}
