#include "tool/view/by_function.h"

#include <stdlib.h>

#include "format/cell.h"
#include "tool/base/grid.h"
#include "tool/model/coverage.h"
#include "tool/model/function_totals.h"
#include "tool/model/functions.h"
#include "tool/profile/symbols.h"

enum { USUAL_LINES = 25, NAME_WIDTH = 56, MODULE_WIDTH = 20 };

struct sampled_run {
    const struct run_summary *run;
    struct profile profile;
    struct function_totals totals;
};

static bool sorts_by_total(const char *sort)
{
    return sort && list_has_match("total,total_share", sort);
}

bool by_function_suits(unsigned keys, const char *format, const char *columns, const char *sort)
{
    if (keys & ~(unsigned)KEYS_OF_SAMPLES)
        complain("--by function goes with program, pool and thread only");
    else if (!list_has_match("table,csv,json", format))
        complain("--by function has the formats table, csv and json. --format html shows the top "
                 "functions without --by");
    else if (columns)
        complain("--by function has fixed columns; leave out --columns");
    else if (sort && !sorts_by_total(sort) && !list_has_match("share,samples", sort))
        complain("--by function sorts by share, or by total");
    else
        return true;
    return false;
}

static double share_of(const struct sampled_run *sampled, uint64_t weight)
{
    return (double)weight / (double)sampled->profile.tree.root.weight;
}

/* A stack that is cut short lacks its outer callers. */
static bool totals_fall_short(const struct profile *profile)
{
    return (double)profile->partial > SLIVER * (double)profile->tree.root.samples;
}

/* The line's cells by their columns' names. */
static json_t *cells_of(const struct sampled_run *sampled, const struct function_total *total)
{
    const struct function_place *place = &total->place;
    json_t *cells = json_pack("{so}", "run", json_text(sampled->run->id));
    if (place->program)
        json_object_set_new(cells, "program", json_text(place->program->name));
    if (place->pool)
        json_object_set_new(cells, "pool", json_text(place->pool->name));
    if (place->thread)
        json_object_update_new(cells, json_pack("{so sI}", "name", json_text(place->thread->name),
                                                "tid", strtoll(place->thread->module, NULL, 10)));
    json_object_update_new(
        cells,
        json_pack("{so so so so so sf sf ss}", "function", json_text(place->function->name),
                  "module", json_text(place->function->module), "event",
                  json_text(sampled->profile.event), "samples", json_count(total->samples),
                  "weight", json_count(total->weight), "share", share_of(sampled, total->weight),
                  "total_share", share_of(sampled, total->total_weight), "note",
                  totals_fall_short(&sampled->profile) ? "partial" : ""));
    return cells;
}

static void put_csv_text(const char *text, FILE *out)
{
    size_t size = CELL_SIZE_FOR(strlen(text));
    struct text cell = text_over(must_alloc(size, 1), size);
    cell_put_text(&cell, text);
    fputs(cell.data, out);
    free(cell.data);
}

static void put_csv_line(json_t *cells, bool as_header, FILE *out)
{
    const char *name, *separator = "";
    json_t *cell;
    json_object_foreach(cells, name, cell) {
        fputs(separator, out);
        if (as_header || json_is_string(cell))
            put_csv_text(as_header ? name : json_string_value(cell), out);
        else if (json_is_integer(cell))
            fprintf(out, "%lld", json_integer_value(cell));
        else
            fprintf(out, "%.6f", json_real_value(cell));
        separator = ",";
    }
    fputc('\n', out);
}

static void put_for_programs(const struct sampled_run *sampled, bool as_json, size_t *written,
                             FILE *out)
{
    for (size_t i = 0; i < sampled->totals.count; i++) {
        json_t *cells = cells_of(sampled, sampled->totals.list[i]);
        if (as_json) {
            fputs(*written ? ",\n  " : "\n  ", out);
            json_dumpf(cells, out, JSON_REAL_PRECISION(15));
        } else {
            if (!*written)
                put_csv_line(cells, true, out);
            put_csv_line(cells, false, out);
        }
        *written += 1;
        json_decref(cells);
    }
}

static struct figure whose(const struct function_place *place, bool has_one_program)
{
    if (place->thread)
        return figure_format("%.30s [%s]", place->thread->name, place->thread->module);
    if (place->pool && !has_one_program)
        return figure_format("%.15s: %.30s", place->program->name, place->pool->name);
    return figure_format("%s", (place->pool ? place->pool : place->program)->name);
}

static void set_line(struct grid *grid, size_t row, const struct sampled_run *sampled,
                     const struct function_total *total)
{
    const struct frame *function = total->place.function;
    char *name = symbol_fitted(function->name, NAME_WIDTH);
    grid_set_fitted(grid, row, 0, name, NAME_WIDTH);
    free(name);
    grid_set(grid, row, 1, figure_percent(share_of(sampled, total->weight)).text);
    grid_set(grid, row, 2,
             figure_marked(figure_percent(share_of(sampled, total->total_weight)),
                           totals_fall_short(&sampled->profile), false)
                 .text);
    grid_set(grid, row, 3, figure_commas(total->samples).text);
    grid_set_fitted(grid, row, 4, function->kind == FRAME_KERNEL ? "[kernel]" : function->module,
                    MODULE_WIDTH);
    bool has_one_program = !sampled->profile.tree.root.first_child->next_sibling;
    if (total->place.program)
        grid_set(grid, row, 5, whose(&total->place, has_one_program).text);
}

static void put_table(const struct sampled_run *sampled, size_t top, FILE *out)
{
    static const char *const headings[] = {"function", "share", "total", "samples", "module", "in"};
    size_t count = MIN_OF(sampled->totals.count, top ? top : USUAL_LINES);
    struct grid grid = grid_create(1 + count, COUNT_OF(headings));
    grid.set_left = 1 << 4 | 1 << 5;
    for (size_t column = 0; column < COUNT_OF(headings); column++)
        grid_set(&grid, 0, column, headings[column]);
    for (size_t i = 0; i < count; i++)
        set_line(&grid, 1 + i, sampled, sampled->totals.list[i]);
    char *command = text_fitted(sampled->run->command, PAGE_WIDTH);
    char *sentence = samples_sentence(&sampled->profile, sampled->run->outcome);
    fprintf(out, "%s\n\n", command);
    grid_print(&grid, out);
    fputc('\n', out);
    paragraph_print(
        out, "%s A function's share is its own, and its total includes all that it called%s.",
        sentence, totals_fall_short(&sampled->profile) ? " where the stack is whole" : "");
    print_left_out(sampled->totals.count - count, out);
    free(sentence);
    free(command);
    grid_destroy(&grid);
}

static void start_json(unsigned keys, FILE *out)
{
    fputs("{\"by\": [", out);
    for (unsigned left = keys; left; left &= left - 1)
        fprintf(out, "%s\"%s\"", left == keys ? "" : ", ", group_key_name(left & -left));
    fputs("], \"rows\": [", out);
}

bool by_function_print(const struct report *report, unsigned keys, const char *format,
                       const char *sort, FILE *out)
{
    bool as_table = strcmp(format, "table") == 0, as_json = strcmp(format, "json") == 0;
    size_t runs = 0, lines = 0;
    struct profile_request request = {.by_thread = keys & KEY_THREAD, .quiet = command_is_quiet};
    for (size_t index = 0; index < report->summary.run_count; index++) {
        struct sampled_run sampled = {.run = report->summary.runs[index]};
        if (report_samples(report, sampled.run, request, &sampled.profile) &&
            sampled.profile.tree.root.weight) {
            sampled.totals = function_totals_of(&sampled.profile, keys);
            if (sorts_by_total(sort))
                function_totals_sort_by_total(sampled.totals);
            if (as_json && !runs)
                start_json(keys, out);
            if (as_table && runs)
                fputc('\n', out);
            if (as_table)
                put_table(&sampled, report->top, out);
            else
                put_for_programs(&sampled, as_json, &lines, out);
            runs++;
            fflush(out);
            if (!command_is_quiet)
                profile_warn_of_losses(&sampled.profile);
        }
        function_totals_release(&sampled.totals);
        profile_free(&sampled.profile);
    }
    if (as_json && runs)
        fputs("\n]}\n", out);
    if (!runs)
        complain("--by function needs samples, and there are none%s. Record some with: pcrun "
                 "--sample 999hz, on a program that runs for long enough",
                 loader_has_window(report->loader) ? " in a window" : "");
    return runs > 0;
}
