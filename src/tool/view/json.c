/* json.c: the csv format's rows, and what the table says about each run. */
#include <stdlib.h>

#include "tool/model/efficiency.h"
#include "tool/model/remarks.h"
#include "tool/model/spread.h"
#include "tool/view/report.h"

enum { MISSING_RANKS_LISTED = 1 << 20 };

struct document {
    FILE *out;
    const struct choice *choice;
    unsigned keys;
    struct columns of_rows, of_totals, of_regions, of_waits;
    bool has_items;
};

static json_t *value_of(struct datum datum)
{
    if (datum.kind == DATUM_TEXT)
        return json_text(datum.text);
    if (datum.kind == DATUM_WHOLE)
        return json_count(datum.whole);
    return datum.kind == DATUM_REAL ? json_real(datum.number) : json_null();
}

static json_t *object_of(const struct document *document, const struct columns *columns,
                         const struct line *line)
{
    json_t *object = json_object(), *ratios = json_object();
    FOR_EACH_COLUMN(column, columns)
        json_object_set_new(object, column->name, value_of(column_read(column, line)));
    FOR_EACH_COLUMN(column, &document->choice->all) {
        if (!column_is_event_ratio(column))
            continue;
        struct datum datum = column_read(column, line);
        if (datum.kind == DATUM_REAL)
            json_object_set_new(ratios, column->title, json_real(datum.number));
    }
    json_object_set_new(object, "ratios", ratios);
    return object;
}

static json_t *missing_ranks_of(const struct run_summary *run)
{
    json_t *ranks = json_array();
    for (struct rank_range range = {0}; run_next_missing(run, &range);)
        for (uint64_t rank = range.first;
             rank <= range.last && json_array_size(ranks) < MISSING_RANKS_LISTED; rank++)
            json_array_append_new(ranks, json_count(rank));
    return ranks;
}

static json_t *spread_over_ranks(const struct run_summary *run)
{
    const struct amounts *amounts = run->amounts;
    json_t *spreads = json_object();
    for (int amount = 0; run->ranks.count > 1 && amount < amounts->count; amount++) {
        struct spread spread = spread_of(run->ranks, amount);
        if (spread.count && !amount_is_raw(amounts, amount))
            json_object_set_new(spreads, amounts->list[amount].name,
                                json_pack("{sf sf sf sf so}", "min", spread.min, "mean",
                                          spread.mean, "median", spread.median, "max", spread.max,
                                          "outliers", outliers_as_json(&spread)));
        spread_release(&spread);
    }
    return spreads;
}

static json_t *energy_of(const struct energy *energy)
{
    json_t *domains = json_array();
    for (size_t index = 0; index < energy->count; index++) {
        const struct energy_total *total = &energy->totals[index];
        const char *const *text = total->first->text;
        json_array_append_new(
            domains,
            json_pack("{so so so so so so so sb}", "host", json_text(text[COLUMN_HOST]), "socket",
                      json_text(text[COLUMN_SOCKET]), "domain", json_text(text[COLUMN_DOMAIN]),
                      "source", json_text(text[COLUMN_SOURCE]), "wall_ns",
                      json_count(total->wall_ns), "energy_uj",
                      total->measured ? json_count(total->microjoules) : json_null(), "mean_watts",
                      total->wall_ns ? json_real(energy_watts(total)) : json_null(), "partial",
                      total->partial));
    }
    return domains;
}

static json_t *time_if_known(double ns)
{
    return ns >= 0 ? json_count((wide_count)ns) : json_null();
}

static json_t *efficiency_of(const struct efficiency *efficiency)
{
    json_t *object = json_object(), *ranks = json_array();
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        json_object_set_new(object, factor_table[factor].name,
                            real_if_known(efficiency->factors[factor]));
    for (size_t index = 0; index < efficiency->rank_count; index++) {
        const struct rank_time *rank = &efficiency->ranks[index];
        json_array_append_new(ranks,
                              json_pack("{so so sf}", "rank", json_count(rank->rank), "work_ns",
                                        time_if_known(rank->work_ns), "in_mpi", rank->mpi_share));
    }
    json_object_set_new(object, "threads",
                        efficiency_has_factors(efficiency) ? json_count(efficiency->threads)
                                                           : json_null());
    json_object_set_new(object, "wall_ns", time_if_known(efficiency->wall_ns));
    json_object_set_new(object, "useful_ns", time_if_known(efficiency->useful_ns));
    json_object_set_new(object, "serial_ns", time_if_known(efficiency->serial_ns));
    json_object_set_new(object, "by_rank", ranks);
    json_object_set_new(object, "note", json_text(efficiency->note));
    return object;
}

/* Empty if --by has made these groups the document's rows, so that they do not come twice. */
static json_t *array_of(const struct document *document, const struct columns *columns,
                        struct line line, struct groups groups)
{
    json_t *array = json_array();
    bool are_rows = keys_scopes(line.keys) == keys_scopes(document->keys);
    for (size_t index = 0; !are_rows && index < groups.count; index++) {
        line.group = groups.list[index];
        json_array_append_new(array, object_of(document, columns, &line));
    }
    return array;
}

static json_t *run_object(const struct document *document, const struct run_summary *run)
{
    json_t *regions =
        array_of(document, &document->of_regions, run_total_line(run, KEY_REGION), run->regions);
    json_t *waits = array_of(document, &document->of_waits,
                             run_total_line(run, KEY_POOL | KEY_WAIT), run->waits);
    struct line total = run_total_line(run, 0);
    json_t *object = json_pack(
        "{so so so so so so so so so so so so so}", "run", json_text(run->id), "command",
        json_text(run->command), "ranks", json_count(run->rank_count), "missing_ranks",
        missing_ranks_of(run), "total",
        run->total.rows ? object_of(document, &document->of_totals, &total) : json_null(),
        "over_ranks", spread_over_ranks(run), "regions", regions, "energy", energy_of(&run->energy),
        "outcome", run->outcome ? outcome_as_json(run->outcome) : json_null(), "coverage",
        real_if_known(run_coverage(run)), "findings", findings_as_json(run, json_text), "remarks",
        remarks_as_json(run, json_text), "waits", waits);
    if (run->efficiency)
        json_object_set_new(object, "efficiency", efficiency_of(run->efficiency));
    return object;
}

/* Arrays are written an item at a time, so that none is ever whole in memory. */
static void write_item(struct document *document, json_t *item)
{
    char *text = json_dumps(item, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    fprintf(document->out, "%s\n  %s", document->has_items ? "," : "", text);
    document->has_items = true;
    free(text);
    json_decref(item);
}

static void write_line(const struct line *line, void *context)
{
    struct document *document = context;
    write_item(document, object_of(document, &document->of_rows, line));
}

static void start_array(struct document *document, const char *before, const char *name)
{
    fprintf(document->out, "%s\"%s\": [", before, name);
    document->has_items = false;
}

static bool print_json(const struct report *report, FILE *out)
{
    const struct choice *choice = &report->choice;
    unsigned keys = report->keys ? report->keys : KEY_THREAD;
    struct document document = {
        .out = out,
        .choice = choice,
        .keys = keys,
        .of_rows = columns_for_programs(choice, report->amounts, keys),
        .of_totals = columns_for_programs(choice, report->amounts, 0),
        .of_regions = columns_for_programs(choice, report->amounts, KEY_REGION),
        .of_waits = columns_for_programs(choice, report->amounts, KEY_POOL | KEY_WAIT)};
    start_array(&document, "{", "by");
    for (unsigned left = keys; left; left &= left - 1)
        write_item(&document, json_string(group_key_name(left & -left)));
    start_array(&document, "\n], ", "runs");
    for (size_t run = 0; run < report->summary.run_count; run++)
        write_item(&document, run_object(&document, report->summary.runs[run]));
    start_array(&document, "\n], ", "rows");
    bool fine = report_lines(report, keys, write_line, &document);
    fputs("\n]}\n", out);
    columns_release(&document.of_rows);
    columns_release(&document.of_totals);
    columns_release(&document.of_regions);
    columns_release(&document.of_waits);
    return fine;
}

REPORT_FORMAT(json_format) = {.name = "json",
                              .usual_keys = KEY_THREAD,
                              .parts = WITH_POOLS | WITH_REGIONS | WITH_ENERGY | WITH_WAITS,
                              .streams_threads = true,
                              .shows_findings = true,
                              .print = print_json};
