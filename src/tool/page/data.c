#include "tool/page/data.h"

#include <stdlib.h>
#include <string.h>

#include "format/cell.h"
#include "tool/command.h"
#include "tool/flame/flame.h"
#include "tool/page/series.h"
#include "tool/table/figure.h"
#include "tool/table/sections.h"

enum {
    RUNS_MAX = 20,
    LINES_MAX = 25000, /* of threads, and of each table, over all the runs */
    REGIONS_COMPARED = 50,
};

struct run_view {
    const struct run_summary *run;
    struct page_columns columns, region_columns;
    struct page_threads threads;
    struct grouping *chosen; /* by the user's --by */
    struct series *series;
};

struct views {
    const struct report *report;
    const struct report_outcome *outcome;
    struct run_view list[RUNS_MAX]; /* the latest first */
    size_t count;
};

static struct run_view *view_of(struct views *views, const struct loaded_row *row)
{
    for (size_t index = 0; index < views->count; index++)
        if (strcmp(views->list[index].run->id, row->text[COLUMN_RUN]) == 0)
            return &views->list[index];
    return NULL;
}

static void add_row(const struct loaded_row *row, void *context)
{
    struct views *views = context;
    struct run_view *view = view_of(views, row);
    unsigned keys = views->report->keys;
    bool is_region = row->scope == SCOPE_REGION;
    if (view && !is_region)
        threads_add(&view->threads, row);
    if (view && keys && is_region == ((keys & KEY_REGION) != 0))
        grouping_add(view->chosen, row);
}

static void add_tick(const struct loaded_row *row, void *views)
{
    struct run_view *view = view_of(views, row);
    if (view)
        series_add(view->series, row);
}

static bool load_details(struct views *views)
{
    const struct report *report = views->report;
    if (!loader_threads(report->loader, add_row, views) ||
        ((report->keys & KEY_REGION) && !loader_regions(report->loader, add_row, views)))
        return false;
    for (struct run_view *view = views->list; view < views->list + views->count; view++) {
        threads_settle(&view->threads);
        view->series = series_create(view->run, &view->columns, &view->threads);
    }
    return loader_rows(report->loader, IN_INTERVALS | IN_ENERGY, add_tick, views);
}

static json_t *lines_of(const struct page_columns *columns, struct groups groups, size_t limit)
{
    json_t *lines = json_array();
    for (size_t index = 0; index < MIN_OF(groups.count, limit); index++)
        json_array_append_new(lines, line_of(columns, groups.list[index]));
    return lines;
}

static json_t *ranks_of(const struct run_view *view)
{
    struct groups ranks = view->run->ranks;
    json_t *lines = lines_of(&view->columns, ranks, ranks.count > 1 ? SIZE_MAX : 0);
    for (size_t index = 0; index < json_array_size(lines); index++) {
        const struct loaded_row *row = ranks.list[index]->first;
        json_t *line = json_array_get(lines, index);
        json_object_set_new(line, "rank", json_count(row->rank));
        json_object_set_new(line, "host", shown_text(row->text[COLUMN_HOST]));
    }
    return lines;
}

static void append_any(json_t *list, json_t *item)
{
    if (item)
        json_array_append_new(list, item);
}

static json_t *compare_region(const struct run_view *view, const struct group *region)
{
    struct groups all = view->run->regions_by_rank;
    struct groups parts = {must_alloc(all.count, sizeof *parts.list), 0};
    const char *const *text = region->first->text;
    for (size_t index = 0; index < all.count; index++)
        if (strcmp(all.list[index]->first->text[COLUMN_REGION], text[COLUMN_REGION]) == 0 &&
            strcmp(all.list[index]->first->text[COLUMN_PARENT], text[COLUMN_PARENT]) == 0)
            parts.list[parts.count++] = all.list[index];
    json_t *comparison =
        comparison_of(&view->region_columns, shown_text(region->label), parts, METRIC_WALL_NS);
    free(parts.list);
    return comparison;
}

static json_t *comparisons_of(const struct run_view *view, json_t *columns)
{
    const struct run_summary *run = view->run;
    json_t *comparisons = json_array();
    for (size_t index = 0; index < view->columns.count; index++) {
        int metric = view->columns.list[index].metric;
        json_t *title = json_object_get(json_array_get(columns, index), "title");
        if (metric != NO_METRIC)
            append_any(comparisons,
                       comparison_of(&view->columns, json_incref(title), run->ranks, metric));
    }
    for (size_t index = 0; index < MIN_OF(run->regions.count, REGIONS_COMPARED); index++)
        append_any(comparisons, compare_region(view, run->regions.list[index]));
    return comparisons;
}

static json_t *regions_of(const struct run_view *view)
{
    struct groups regions = view->run->regions;
    json_t *lines = lines_of(&view->region_columns, regions, view->threads.limit);
    for (size_t index = 0; index < json_array_size(lines); index++)
        json_object_set_new(json_array_get(lines, index), "parent",
                            shown_text(regions.list[index]->first->text[COLUMN_PARENT]));
    return lines;
}

static json_t *energy_of(const struct run_view *view)
{
    json_t *domains = json_array();
    for (size_t index = 0; index < view->run->energy.count; index++) {
        const struct energy_total *total = &view->run->energy.totals[index];
        const char *const *text = total->first->text;
        json_t *domain = json_pack(
            "{so so so so so}", "label", shown_text(text[COLUMN_DOMAIN]), "socket",
            shown_text(text[COLUMN_SOCKET]), "host", shown_text(text[COLUMN_HOST]), "source",
            shown_text(text[COLUMN_SOURCE]), "power", series_of_energy(view->series, index));
        json_int_t reasons =
            gap_reasons(&(struct gap){.notes_where_empty = total->notes}, "energy_uj");
        json_object_set_new(
            domain, "joules",
            total->measured ? json_pack("[fi]", (double)total->microjoules / 1e6, total->partial)
                            : json_pack("[nI]", reasons));
        json_object_set_new(domain, "watts",
                            total->wall_ns ? json_real(energy_watts(total))
                                           : json_pack("[nI]", reasons));
        json_array_append_new(domains, domain);
    }
    return domains;
}

static json_t *chosen_of(const struct report *report, const struct run_view *view)
{
    /* These have their tables anyway. */
    if (!(report->keys & ~(unsigned)KEY_REGION) || report->keys == KEY_POOL)
        return json_null();
    char storage[96];
    struct text names = TEXT_OVER(storage);
    for (unsigned keys = report->keys; keys; keys &= keys - 1)
        text_format(&names, "%s%s", names.length ? ", " : "", group_key_name(keys & -keys));
    bool of_regions = report->keys & KEY_REGION;
    return json_pack("{so sb so}", "keys", json_string(names.data), "ofRegions", of_regions,
                     "lines",
                     lines_of(of_regions ? &view->region_columns : &view->columns,
                              grouping_sorted(view->chosen), view->threads.limit));
}

static void add_remark(void *remarks, const char *sentence)
{
    if (*sentence)
        json_array_append_new(remarks, shown_text(sentence));
}

static json_t *remarks_of(const struct views *views, const struct run_view *view)
{
    json_t *remarks = json_array();
    section_remarks(&(struct page){.metrics = view->columns.metrics,
                                   .run = view->run,
                                   .outcome = views->outcome,
                                   .has_window = loader_has_window(views->report->loader),
                                   .say = add_remark,
                                   .context = remarks});
    return remarks;
}

static json_t *flame_of(const struct report *report, const struct run_summary *run)
{
    /* Samples are not cut to a window, and would contradict the rest of the page. */
    char *svg = NULL;
    size_t size;
    FILE *out = loader_has_window(report->loader) ? NULL : open_memstream(&svg, &size);
    if (!out)
        return json_null();
    struct profile_request request = {.paths = (const char *const *)report->request->paths,
                                      .path_count = report->request->path_count,
                                      .run = run->id,
                                      .not_before_ns = report->request->not_before_ns,
                                      .quiet = true};
    bool drawn = flame_write_svg(&request, NULL, out);
    json_t *flame = fclose(out) == 0 && drawn ? json_text(svg) : json_null();
    free(svg);
    return flame;
}

/* What names the run, and its times. They count from zero_ns. */
static json_t *heading_of(const struct views *views, const struct run_summary *run,
                          uint64_t zero_ns)
{
    const struct report_outcome *outcome = views->outcome;
    const struct group *total = &run->total;
    const char *command = outcome && outcome->command ? outcome->command : run->command;
    char stamp[32], *missing = run_describe_missing(run);
    struct text started = TEXT_OVER(stamp);
    if (zero_ns)
        cell_put_time(&started, zero_ns);
    json_t *heading = json_pack(
        "{so so ss ss so so so so sb}", "id", shown_text(run->id), "command",
        shown_text(command ? command : ""), "started", stamp, "ending",
        figure_ending(outcome ? outcome->wait_status : -1).text, "from",
        json_count(growth(zero_ns, total->start_ns)), "to",
        json_count(growth(zero_ns, total->end_ns)), "wall",
        json_count(outcome ? outcome->wall_ns : total->end_ns - total->start_ns), "missingRanks",
        json_text(missing ? missing : ""), "isWindow", loader_has_window(views->report->loader));
    if (outcome)
        json_object_set_new(heading, "treeCpu", json_count(outcome->cpu_ns));
    free(missing);
    return heading;
}

static json_t *describe_run(const struct views *views, struct run_view *view)
{
    const struct report *report = views->report;
    const struct run_summary *run = view->run;
    uint64_t zero_ns = loader_has_window(report->loader) ? loader_run_start(report->loader, run->id)
                                                         : run->total.start_ns;
    json_t *object = heading_of(views, run, zero_ns), *columns = columns_describe(&view->columns);
    json_object_set_new(object, "columns", columns);
    json_object_set_new(object, "total", line_of(&view->columns, &run->total));
    json_object_set_new(object, "unmeasured", unmeasured_events(&view->columns, &run->total));
    json_object_set_new(object, "intervals", series_of_intervals(view->series));
    threads_describe(&view->threads, &view->columns, zero_ns, object);
    json_object_set_new(object, "ranks", ranks_of(view));
    json_object_set_new(object, "comparisons", comparisons_of(view, columns));
    json_object_set_new(object, "regionColumns", columns_describe(&view->region_columns));
    json_object_set_new(object, "regions", regions_of(view));
    json_object_set_new(object, "energy", energy_of(view));
    json_object_set_new(object, "chosen", chosen_of(report, view));
    json_object_set_new(object, "remarks", remarks_of(views, view));
    json_object_set_new(object, "flame", flame_of(report, run));
    return object;
}

static json_t *meanings_of_notes(void)
{
    json_t *meanings = json_array();
    for (size_t note = 0; note < NOTE_COUNT; note++)
        json_array_append_new(meanings, json_string(note_table[note].meaning));
    return meanings;
}

json_t *page_data(const struct report *report, const struct summary *summary)
{
    static const struct run_summary without_rows = {.id = ""};
    static const struct metrics no_metrics;
    /* What pcrun saw is true of all the runs together, and so of none alone. */
    struct views views = {.report = report,
                          .outcome = summary->run_count > 1 ? NULL : report->request->outcome,
                          .count = MAX_OF(MIN_OF(summary->run_count, RUNS_MAX), 1)};
    for (size_t index = 0; index < views.count; index++) {
        const struct run_summary *run =
            summary->run_count ? summary->runs[summary->run_count - 1 - index] : &without_rows;
        const struct metrics *metrics = summary->run_count ? summary->metrics : &no_metrics;
        views.list[index] = (struct run_view){run,
                                              columns_of_threads(metrics, run),
                                              columns_of_regions(metrics, run),
                                              threads_create(LINES_MAX / views.count),
                                              grouping_create(report->keys),
                                              NULL};
    }
    bool fine = load_details(&views);
    json_t *runs = json_array();
    for (struct run_view *view = views.list; view < views.list + views.count; view++) {
        if (fine)
            json_array_append_new(runs, describe_run(&views, view));
        series_destroy(view->series);
        grouping_destroy(view->chosen);
        threads_release(&view->threads);
        columns_release(&view->region_columns);
        columns_release(&view->columns);
    }
    if (fine)
        return json_pack("{ss so so so}", "version", PCSHIM_VERSION, "notes", meanings_of_notes(),
                         "runs", runs, "runsLeftOut",
                         json_count(growth(views.count, summary->run_count)));
    json_decref(runs);
    return NULL;
}
