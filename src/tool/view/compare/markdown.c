/* markdown.c: for a pull request, in GitHub's and GitLab's dialect. */
#include <stdlib.h>
#include <string.h>

#include "tool/base/grid.h"
#include "tool/base/message.h"
#include "tool/view/compare/print.h"

enum { TEXT_WIDTH_MAX = 400 };

/* In a code span nothing is markup, a link or a mention. Only a table's | needs escaping there. */
static void put_code(const char *text, bool in_table, FILE *out)
{
    char *safe = text_fitted(text, TEXT_WIDTH_MAX), fence[4 * TEXT_WIDTH_MAX] = "`";
    while (strstr(safe, fence))
        fence[strlen(fence)] = '`';
    const char *space = fence[1] || !*safe ? " " : "";
    fprintf(out, "%s%s", fence, space);
    for (const char *at = safe; *at; at++)
        fprintf(out, in_table && *at == '|' ? "\\%c" : "%c", *at);
    fprintf(out, "%s%s", space, fence);
    free(safe);
}

static void put_escaped(const char *text, FILE *out)
{
    char *safe = printable_copy(text);
    for (const char *at = safe; *at; at++)
        fprintf(out, strchr("\\`*_[]<>&|~#$@!", *at) ? "\\%c" : "%c", *at);
    free(safe);
}

static void put_cells(struct cells cells, size_t count, FILE *out)
{
    for (size_t cell = 0; cell < count; cell++) {
        fputs(" | ", out);
        put_escaped(cells.at[cell].text, out);
    }
    fputs(" |\n", out);
}

static void put_heading(const char *first, struct cells cells, size_t count, FILE *out)
{
    fprintf(out, "\n| %s", first);
    put_cells(cells, count, out);
    fputs("| :--", out);
    for (size_t cell = 0; cell < count; cell++)
        fputs(" | --:", out);
    fputs(" |\n", out);
}

static void put_line(const char *label, struct cells cells, size_t count, FILE *out)
{
    fputs("| ", out);
    put_code(label, true, out);
    put_cells(cells, count, out);
}

static void put_pools(const struct judgement *judgement, FILE *out)
{
    bool any = false;
    for (size_t i = 0; i < judgement->count; i++) {
        const struct result *result = &judgement->results[i];
        if (!result_shows_pools(result))
            continue;
        fputs(any ? "\n" : "\n<details><summary>By thread pool</summary>\n\n", out);
        any = true;
        put_code(result->quantity.name, false, out);
        fputc('\n', out);
        put_heading("pool", heading_cells(judgement), judgement_cell_count(judgement, true), out);
        for (size_t pool = 0; pool < result->pools.count; pool++)
            put_line(result->pools.list[pool].label,
                     pool_cells(judgement, result, &result->pools.list[pool]),
                     judgement_cell_count(judgement, true), out);
        if (result->pools.left_out)
            fprintf(out, "| %zu more | | | | |\n", result->pools.left_out);
    }
    if (any)
        fputs("\n</details>\n", out);
}

static void say(const char *sentence, FILE *out)
{
    fputs("- ", out);
    put_escaped(sentence, out);
    fputc('\n', out);
}

void print_markdown(const struct judgement *judgement, FILE *out)
{
    if (judgement->is_alone)
        fputs("### pcshim compare\n\n", out);
    else
        fprintf(out, "### pcshim compare: %s\n\n", verdict_word(judgement->verdict));
    for (int side = 0; side < judgement_side_count(judgement); side++) {
        fprintf(out, "- %s: ", judgement_side_name(judgement, side));
        put_code(judgement->labels[side], false, out);
        fprintf(out, ", %s\n", figure_counted(judgement->runs[side], "run", "runs").text);
    }
    put_heading(judgement->is_alone ? "in a run" : "mean of a run", heading_cells(judgement),
                judgement_cell_count(judgement, false), out);
    for (size_t i = 0; i < judgement->count; i++)
        put_line(judgement->results[i].quantity.name,
                 result_cells(judgement, &judgement->results[i]),
                 judgement_cell_count(judgement, false), out);
    if (function_lines(judgement))
        put_heading("functions that changed", heading_cells(judgement), FUNCTION_CELL_COUNT, out);
    for (size_t i = 0; i < function_lines(judgement); i++)
        put_line(judgement->difference->changed[i]->name, function_cells(judgement->difference, i),
                 FUNCTION_CELL_COUNT, out);
    fputc('\n', out);
    judgement_explain(judgement, say, out);
    put_pools(judgement, out);
}
