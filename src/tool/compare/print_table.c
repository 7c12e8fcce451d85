/* print_table.c: for a terminal. Each quantity's pools stand under it. */
#include <stdlib.h>

#include "tool/command.h"
#include "tool/compare/print.h"
#include "tool/table/grid.h"

static void set_line(struct grid *grid, size_t row, char *label, struct cells cells)
{
    grid_set(grid, row, 0, label);
    for (size_t cell = 0; cell < CELL_COUNT; cell++)
        grid_set(grid, row, cell + 1, cells.at[cell].text);
    free(label);
}

static size_t pool_lines(const struct finding *finding)
{
    return finding_shows_pools(finding) ? finding->pools.count + (finding->pools.left_out > 0) : 0;
}

static void say(const char *sentence, FILE *out)
{
    paragraph_print(out, "%s", sentence);
}

void print_table(const struct judgement *judgement, FILE *out)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        char *label = text_fitted(judgement->labels[side], PAGE_WIDTH - 20);
        fprintf(out, "%s: %s   %zu run%s\n", side_name(side), label, judgement->runs[side],
                judgement->runs[side] == 1 ? "" : "s");
        free(label);
    }
    const struct finding *end = judgement->findings + judgement->count;
    size_t rows = 1, row = 0;
    for (const struct finding *finding = judgement->findings; finding < end; finding++)
        rows += 1 + pool_lines(finding);
    struct grid grid = grid_create(rows, 1 + CELL_COUNT);
    set_line(&grid, row++, must_format("mean of a run"), heading_cells(judgement));
    for (const struct finding *finding = judgement->findings; finding < end; finding++) {
        const struct pool_changes *pools = &finding->pools;
        set_line(&grid, row++, must_format("%s", finding->quantity.name), finding_cells(finding));
        for (size_t i = 0; i < pool_lines(finding); i++) {
            if (i < pools->count)
                set_line(&grid, row++, must_format("  %s", pools->list[i].label),
                         pool_cells(finding, &pools->list[i]));
            else
                set_line(&grid, row++, must_format("  %zu more", pools->left_out),
                         (struct cells){0});
        }
    }
    fputc('\n', out);
    grid_print(&grid, out);
    grid_destroy(&grid);
    fprintf(out, "\nverdict: %s\n", verdict_word(judgement->verdict));
    judgement_explain(judgement, say, out);
}
