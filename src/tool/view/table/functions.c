/* functions.c: the top functions of the top threads. */
#include <stdlib.h>

#include "tool/base/figure.h"
#include "tool/base/grid.h"
#include "tool/profile/symbols.h"
#include "tool/view/table/table.h"

enum { MOST_POOLS = 5, MOST_FUNCTIONS = 5, LABEL_WIDTH = 52, MODULE_WIDTH = 22 };

enum { LABEL, SHARE, SAMPLES, MODULE, COLUMNS };

static void find_top_pools(const struct node *root, const struct node *pools[MOST_POOLS])
{
    for (const struct node *program = root->first_child; program; program = program->next_sibling) {
        for (const struct node *pool = program->first_child; pool; pool = pool->next_sibling) {
            const struct node *moving = pool;
            for (size_t i = 0; i < MOST_POOLS && moving; i++) {
                if (pools[i] && pools[i]->weight >= moving->weight)
                    continue;
                const struct node *displaced = pools[i];
                pools[i] = moving;
                moving = displaced;
            }
        }
    }
}

/* A C++ name that is too long loses its arguments and its return type. Free it. */
static char *function_label(const struct frame *frame)
{
    if (frame->kind != FRAME_NATIVE || strlen(frame->name) + 2 <= LABEL_WIDTH)
        return must_format("  %s", frame->name);
    char *name = symbol_shortened(frame->name), *label = must_format("  %s", name);
    free(name);
    return label;
}

/* Frees the label. */
static void add_row(struct grid *grid, size_t *row, char *label, const struct node *node,
                    const struct node *root)
{
    char *fitted = text_fitted(label, LABEL_WIDTH);
    char *module = text_fitted(node->frame->module, MODULE_WIDTH);
    grid_set(grid, ++*row, LABEL, fitted);
    grid_set(grid, *row, SHARE, figure_percent((double)node->weight / (double)root->weight).text);
    grid_set(grid, *row, SAMPLES, figure_commas(node->samples).text);
    if (*module)
        grid_set(grid, *row, MODULE, module);
    free(label);
    free(fitted);
    free(module);
}

static bool is_worth_a_row(const struct node *node, const struct node *root, size_t rank)
{
    return node && (rank == 0 || node->weight >= root->weight / 100);
}

static void print_top(const struct profile *profile, FILE *out)
{
    const struct node *root = &profile->tree.root, *pools[MOST_POOLS] = {0};
    find_top_pools(root, pools);
    struct grid grid = grid_create(1 + MOST_POOLS * (1 + MOST_FUNCTIONS), COLUMNS);
    static const char *const headings[] = {"top functions", "share", "samples", "module"};
    for (size_t column = 0; column < COLUMNS; column++)
        grid_set(&grid, 0, column, headings[column]);
    size_t row = 0;
    for (size_t i = 0; i < MOST_POOLS && is_worth_a_row(pools[i], root, i); i++) {
        bool many_programs = root->first_child->next_sibling;
        add_row(&grid, &row,
                must_format("%s%s%s", many_programs ? pools[i]->parent->frame->name : "",
                            many_programs ? ": " : "", pools[i]->frame->name),
                pools[i], root);
        const struct node **functions = node_children(pools[i], true);
        for (size_t j = 0; j < MOST_FUNCTIONS && is_worth_a_row(functions[j], root, j); j++)
            add_row(&grid, &row, function_label(functions[j]->frame), functions[j], root);
        free(functions);
    }
    struct grid filled = grid;
    filled.row_count = row + 1;
    grid_print(&filled, out);
    grid_destroy(&grid);
}

void table_functions(const struct table *table)
{
    struct profile profile;
    struct profile_request request = {.leaves_only = true, .quiet = command_is_quiet};
    if (report_samples(table->report, table->run, request, &profile)) {
        const char *remark = table->run->outcome ? table->run->outcome->sampling_remark : NULL;
        const char *callers = table->report->how_to_see_callers;
        putc('\n', table->out);
        if (profile.tree.root.samples) {
            print_top(&profile, table->out);
            putc('\n', table->out);
        }
        char *summary = profile_summary(&profile);
        paragraph_print(table->out, "%s%s%s.%s", summary, remark ? ", since " : "",
                        remark ? remark : "", profile.tree.root.samples ? callers : "");
        free(summary);
        fflush(table->out);
        if (!command_is_quiet)
            profile_warn_of_losses(&profile);
    }
    profile_free(&profile);
}
