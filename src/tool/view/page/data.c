/* data.c: all that the page shows, as the Report of web/data.js. The figures are settled here, by
 * the code that settles them for the table, and the page's scripts only draw them. */
#include "tool/view/page/listing.h"

#include <stdlib.h>

#include "format/cell.h"
#include "tool/model/coverage.h"
#include "tool/model/findings.h"
#include "tool/model/formulas.h"
#include "tool/model/losses.h"
#include "tool/model/spread.h"
#include "tool/model/waits.h"
#include "tool/view/page/runs.h"
#include "tool/view/page/samples.h"
#include "tool/view/page/series.h"
#include "tool/view/report.h"

enum {
    LINES_MAX = 25000, /* of threads, and of each table, over all the runs */
    REGIONS_COMPARED = 50,
    FUNCTIONS_MAX = 30,
    EVENT_TILES = 4,
};

struct run_view {
    const struct run_summary *run;
    struct columns columns; /* of the whole run */
    struct page_threads threads;
    struct series *series;
};

struct views {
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

static void add_thread(const struct loaded_row *row, void *views)
{
    struct run_view *view = view_of(views, row);
    if (view)
        threads_add(&view->threads, row);
}

static void add_tick(const struct loaded_row *row, void *views)
{
    struct run_view *view = view_of(views, row);
    if (view)
        series_add(view->series, row);
}

static bool load_details(struct views *views, struct loader *loader)
{
    if (!loader_threads(loader, add_thread, views))
        return false;
    for (struct run_view *view = views->list; view < views->list + views->count; view++) {
        threads_settle(&view->threads);
        view->series = series_create(&view->threads);
    }
    return loader_rows(loader, IN_INTERVALS | IN_ENERGY, add_tick, views);
}

/* How a column varies over the ranks, if two or more have it. */
static void add_comparison(json_t *list, const struct run_summary *run, const struct column *column,
                           const struct group *region)
{
    struct groups ranks = region ? region->by_rank : run->ranks;
    struct spread spread = spread_of(ranks, column->inputs[0]);
    struct line line = run_total_line(run, region ? KEY_REGION | KEY_RANK : KEY_RANK);
    if (spread.count > 1) {
        json_t *values = json_array();
        for (size_t index = 0; index < ranks.count; index++) {
            line.group = ranks.list[index];
            json_array_append_new(
                values, json_pack("[oo]", json_count(line.group->first->number[COLUMN_RANK]),
                                  cell_of(run, column, &line)));
        }
        json_array_append_new(
            list, json_pack("{so ss sb so sf so}", "title",
                            shown_text(region ? region->label : column->title), "unit",
                            unit_name(column->unit), "isRegion", region != NULL, "values", values,
                            "median", spread.median, "outliers", outliers_as_json(&spread)));
    }
    spread_release(&spread);
}

static json_t *comparisons_of(const struct report *report, const struct run_view *view)
{
    const struct run_summary *run = view->run;
    json_t *list = json_array();
    const struct column *time = columns_named(&report->choice.all, "wall_ns");
    if (run->mpi_work) /* first, since a rank that waits has CPU time too */
        add_comparison(list, run, time, run->mpi_work);
    add_comparison(list, run, columns_named(&report->choice.all, "cpu_ns"), NULL);
    FOR_EACH_COLUMN(column, &view->columns)
        if (column->kind == COLUMN_IS_AMOUNT && column->inputs[0] != AMOUNT_CPU_NS)
            add_comparison(list, run, column, NULL);
    for (size_t index = 0; index < MIN_OF(run->regions.count, REGIONS_COMPARED); index++)
        if (run->regions.list[index] != run->mpi_work)
            add_comparison(list, run, time, run->regions.list[index]);
    return list;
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
        json_int_t reasons = gap_reasons((struct gap){.notes_where_empty = total->notes},
                                         view->run->amounts, AMOUNT_ENERGY_UJ);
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

static void add_tile(json_t *tiles, const char *title, enum unit unit, json_t *cell)
{
    json_array_append_new(tiles, json_pack("{so ss so}", "title", shown_text(title), "unit",
                                           unit_name(unit), "cell", cell));
}

/* The run's times and size, and then its first ratios and events. */
static json_t *tiles_of(const struct run_view *view)
{
    const struct run_summary *run = view->run;
    struct line total = run_total_line(run, 0);
    json_t *tiles = json_array();
    if (run->wall_ns)
        add_tile(tiles, "wall time", UNIT_NS, json_count(run->wall_ns));
    if (run->cpu_ns)
        add_tile(tiles, "CPU time", UNIT_NS, json_count(run->cpu_ns));
    if (run->cpu_ns && run->wall_ns)
        add_tile(tiles, "cores in use", UNIT_RATIO, json_real(run_cores_in_use(run)));
    if (run->ranks.count > 1)
        add_tile(tiles, "ranks", UNIT_COUNT, json_count(run->ranks.count));
    if (run->total.processes > MAX_OF(run->ranks.count, 1))
        add_tile(tiles, "processes", UNIT_COUNT, json_count(run->total.processes));
    if (run->total.threads)
        add_tile(tiles, "threads", UNIT_COUNT, json_count(run->total.threads));
    if (group_figure(&run->total, AMOUNT_PEAK_RSS_BYTES) > 0)
        add_tile(tiles, "peak memory", UNIT_BYTES,
                 json_real(group_figure(&run->total, AMOUNT_PEAK_RSS_BYTES)));
    size_t limit = json_array_size(tiles) + EVENT_TILES;
    for (int ratios = 1; ratios >= 0; ratios--) {
        FOR_EACH_COLUMN(column, &view->columns) {
            if (column->inputs[0] < AMOUNT_FIRST_EVENT || column->is_ratio != ratios ||
                column_read(column, &total).kind <= DATUM_MISSING)
                continue;
            /* The parts of top-down make sense only together. */
            if (column->binding && column->binding->form == METRIC_PART)
                limit++;
            if (json_array_size(tiles) < limit)
                add_tile(tiles, column->title, column->unit, cell_of(run, column, &total));
        }
    }
    return tiles;
}

static json_t *chosen_of(const struct report *report, const struct run_view *view)
{
    /* These have their tables anyway. */
    if (!(report->keys & ~(unsigned)KEY_REGION) || report->keys == KEY_POOL ||
        (report->keys == KEY_RUN && report->summary.run_count > 1))
        return json_null();
    char *keys = group_keys_name(report->keys);
    const struct run_summary *run = report->summary.joined ? report->summary.joined : view->run;
    struct groups groups = groups_copy(run->groups);
    if (report->keys & KEY_INTERVAL)
        groups_sort_by_label(groups);
    json_t *listing = listing_of(report, run, report->keys, groups, view->threads.limit);
    free(groups.list);
    json_object_set_new(listing, "keys", json_string(keys));
    free(keys);
    return listing;
}

static json_t *waits_of(const struct report *report, const struct run_summary *run, size_t limit)
{
    if (!run->waits.count)
        return json_null();
    struct groups notable = notable_waits(run->waits);
    json_t *waits =
        json_pack("{so so so}", "lives", listing_of_lives(report, run, limit), "notable",
                  listing_of(report, run, KEY_POOL | KEY_WAIT, notable, limit), "flame",
                  flame_of_waits(report, run));
    free(notable.list);
    return waits;
}

static json_t *efficiency_of(const struct run_summary *run)
{
    const struct efficiency *efficiency = run->efficiency;
    if (!efficiency)
        return json_null();
    json_t *factors = json_array();
    for (enum factor factor = 0; efficiency_has_factors(efficiency) && factor < FACTOR_COUNT;
         factor++) {
        char *detail = factor_detail(run, factor);
        json_array_append_new(factors,
                              json_pack("{ss so so}", "title", factor_table[factor].title, "value",
                                        real_if_known(efficiency->factors[factor]), "detail",
                                        shown_text(detail)));
        free(detail);
    }
    return json_pack("{so so}", "factors", factors, "note", shown_text(efficiency->note));
}

/* What names the run, and its times. */
static json_t *heading_of(const struct run_summary *run)
{
    const struct outcome *outcome = run->outcome;
    char stamp[32], *headline = run_headline(run);
    struct text started = TEXT_OVER(stamp);
    if (run->zero_ns)
        cell_put_time(&started, run->zero_ns);
    json_t *heading = json_pack("{so so ss ss so so so sb so}", "id", shown_text(run->id),
                                "command", shown_text(run->command), "started", stamp, "ending",
                                figure_ending(outcome ? outcome->wait_status : STILL_RUNNING).text,
                                "cpuModel", shown_text(outcome ? outcome->cpu_model : NULL), "from",
                                json_count(growth(run->zero_ns, run->total.start_ns)), "to",
                                json_count(growth(run->zero_ns, run->total.end_ns)), "isWindow",
                                run->is_window, "headline", shown_text(headline));
    free(headline);
    return heading;
}

static json_t *describe_run(const struct report *report, struct run_view *view)
{
    const struct run_summary *run = view->run;
    size_t limit = view->threads.limit;
    json_t *object = heading_of(run);
    json_object_set_new(object, "findings", findings_as_json(run, shown_text));
    json_object_set_new(object, "remarks", remarks_as_json(run, shown_text));
    json_object_set_new(object, "efficiency", efficiency_of(run));
    json_object_set_new(object, "tiles", tiles_of(view));
    json_object_set_new(object, "curves", series_of_intervals(view->series, &view->columns));
    double covered = series_coverage(view->series);
    json_object_set_new(object, "curvesCover",
                        is_much_cpu_time((1 - covered) * (double)run->cpu_ns, (double)run->cpu_ns)
                            ? json_real(covered)
                            : json_null());
    threads_describe(&view->threads, report, object);
    json_object_set_new(object, "hosts", listing_of(report, run, KEY_HOST, run->hosts, limit));
    json_object_set_new(
        object, "ranks",
        listing_of(report, run, KEY_RANK, run->ranks, run->ranks.count > 1 ? SIZE_MAX : 0));
    json_object_set_new(object, "comparisons", comparisons_of(report, view));
    json_object_set_new(object, "regions",
                        listing_of(report, run, KEY_REGION, run->regions, limit));
    json_object_set_new(object, "energy", energy_of(view));
    json_object_set_new(object, "chosen", chosen_of(report, view));
    json_object_set_new(object, "samples", samples_of(report, run, FUNCTIONS_MAX));
    json_object_set_new(object, "waits", waits_of(report, run, limit));
    return object;
}

static json_t *meanings_of_notes(void)
{
    json_t *meanings = json_array();
    for (size_t note = 0; note < NOTE_COUNT; note++)
        json_array_append_new(meanings, json_string(note_table[note].meaning));
    return meanings;
}

json_t *page_data(const struct report *report)
{
    const struct summary *summary = &report->summary;
    const struct run_summary without_rows = {.id = "", .amounts = report->amounts};
    struct views views = {.count = MAX_OF(MIN_OF(summary->run_count, RUNS_MAX), 1)};
    const struct run_summary *shown[RUNS_MAX];
    for (size_t index = 0; index < views.count; index++) {
        const struct run_summary *run =
            summary->run_count ? summary->runs[summary->run_count - 1 - index] : &without_rows;
        shown[index] = run;
        struct line total = run_total_line(run, KEY_RUN);
        views.list[index] =
            (struct run_view){run, columns_for_people(&report->choice, &total, false),
                              threads_create(run, LINES_MAX / views.count), NULL};
    }
    bool fine = !summary->run_count || load_details(&views, report->loader);
    json_t *runs = json_array();
    for (struct run_view *view = views.list; view < views.list + views.count; view++) {
        if (fine)
            json_array_append_new(runs, describe_run(report, view));
        series_destroy(view->series);
        threads_release(&view->threads);
        columns_release(&view->columns);
    }
    if (fine)
        return json_pack("{ss so so so so so}", "version", PCSHIM_VERSION, "notes",
                         meanings_of_notes(), "runs", runs, "pools",
                         shared_pools_of(report, shown, views.count), "sideBySide",
                         runs_side_by_side(report, LINES_MAX), "runsLeftOut",
                         json_count(growth(views.count, summary->run_count)));
    json_decref(runs);
    return NULL;
}
