/* functions.c: the top functions of the top threads. */
#include <stdlib.h>

#include "tool/base/figure.h"
#include "tool/base/grid.h"
#include "tool/model/functions.h"
#include "tool/profile/symbols.h"
#include "tool/view/table/table.h"

enum { MOST_POOLS = 5, MOST_FUNCTIONS = 5, LABEL_WIDTH = 52, MODULE_WIDTH = 22 };

enum { LABEL, SHARE, SAMPLES, MODULE, COLUMNS };

static void add_row(struct grid *grid, size_t *row, const char *label, const struct hits *hits)
{
    *row += 1;
    grid_set_fitted(grid, *row, LABEL, label, LABEL_WIDTH);
    grid_set(grid, *row, SHARE, figure_percent(hits->share).text);
    grid_set(grid, *row, SAMPLES, figure_commas(hits->samples).text);
    grid_set_fitted(grid, *row, MODULE, hits->frame->module, MODULE_WIDTH);
}

static void add_pool(struct grid *grid, size_t *row, const struct pool_functions *pool)
{
    add_row(grid, row, pool->label, &pool->all);
    size_t most = MIN_OF(pool->count, MOST_FUNCTIONS);
    for (size_t place = 0; place < most && hits_are_notable(&pool->list[place], place); place++) {
        char *name = symbol_fitted(pool->list[place].frame->name, LABEL_WIDTH - 2);
        char *label = must_format("  %s", name);
        add_row(grid, row, label, &pool->list[place]);
        free(label);
        free(name);
    }
}

static void print_top(const struct profile *profile, FILE *out)
{
    struct functions functions = functions_of(profile);
    struct grid grid = grid_create(1 + MOST_POOLS * (1 + MOST_FUNCTIONS), COLUMNS);
    static const char *const headings[] = {"top functions", "share", "samples", "module"};
    for (size_t column = 0; column < COLUMNS; column++)
        grid_set(&grid, 0, column, headings[column]);
    size_t row = 0, most = MIN_OF(functions.count, MOST_POOLS);
    for (size_t place = 0; place < most && hits_are_notable(&functions.pools[place].all, place);
         place++)
        add_pool(&grid, &row, &functions.pools[place]);
    struct grid filled = grid;
    filled.row_count = row + 1;
    grid_print(&filled, out);
    grid_destroy(&grid);
    functions_release(&functions);
}

void table_functions(const struct table *table)
{
    struct profile profile;
    struct profile_request request = {.leaves_only = true, .quiet = command_is_quiet};
    if (report_samples(table->report, table->run, request, &profile)) {
        const char *callers = table->report->how_to_see_callers;
        putc('\n', table->out);
        if (profile.tree.root.samples) {
            print_top(&profile, table->out);
            putc('\n', table->out);
        }
        char *sentence = samples_sentence(&profile, table->run->outcome);
        paragraph_print(table->out, "%s%s", sentence, profile.tree.root.samples ? callers : "");
        free(sentence);
        fflush(table->out);
        if (!command_is_quiet)
            profile_warn_of_losses(&profile);
    }
    profile_free(&profile);
}
