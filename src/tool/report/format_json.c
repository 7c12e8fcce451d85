/* format_json.c: the csv format's rows, and what the table says about each run. */
#include <stdlib.h>

#include "tool/command.h"
#include "tool/merge/measure.h"
#include "tool/merge/spread.h"
#include "tool/report/fields.h"
#include "tool/report/json.h"
#include "tool/report/lines.h"

enum { MISSING_RANKS_LISTED = 1 << 20 };

struct document {
    FILE *out;
    const struct metrics *metrics;
    unsigned keys;
    bool has_items;
};

static void set_field(const struct field *field, void *object)
{
    char *joined = *field->suffix ? must_format("%s%s", field->name, field->suffix) : NULL;
    json_object_set_new(object, joined ? joined : field->name,
                        field->type == FIELD_TEXT      ? json_text(field->text)
                        : field->type == FIELD_INTEGER ? json_count(field->integer)
                        : field->type == FIELD_REAL    ? json_real(field->real)
                                                       : json_null());
    free(joined);
}

static json_t *object_of(const struct metrics *metrics, const struct group *group, unsigned keys)
{
    json_t *object = json_object(), *ratios = json_object();
    fields_of_group(group, metrics, keys, set_field, object);
    struct found_ratio found[FOUND_RATIOS_MAX];
    for (size_t index = 0, count = ratios_find(metrics, group, found); index < count; index++) {
        double value = ratio_value(&found[index], group);
        if (value >= 0)
            json_object_set_new(ratios, found[index].title, json_real(value));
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

static json_t *spread_over_ranks(const struct metrics *metrics, const struct run_summary *run)
{
    json_t *spreads = json_object();
    for (int metric = 0; run->ranks.count > 1 && metric < metrics->count; metric++) {
        struct spread spread = spread_of(run->ranks, metric);
        if (spread.count && !metrics->list[metric].raw) {
            json_t *outliers = json_array();
            for (size_t index = 0; index < spread.outlier_count; index++)
                json_array_append_new(outliers,
                                      json_count(spread.outliers[index].group->first->rank));
            json_object_set_new(spreads, metrics->list[metric].name,
                                json_pack("{sf sf sf sf so}", "min", spread.min, "mean",
                                          spread.mean, "median", spread.median, "max", spread.max,
                                          "outliers", outliers));
        }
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

static json_t *run_object(const struct document *document, const struct run_summary *run)
{
    json_t *regions = json_array();
    for (size_t index = 0; !(document->keys & KEY_REGION) && index < run->regions.count; index++)
        json_array_append_new(regions,
                              object_of(document->metrics, run->regions.list[index], KEY_REGION));
    return json_pack("{so so so so so so so so}", "run", json_text(run->id), "command",
                     json_text(run->command), "ranks", json_count(run->rank_count), "missing_ranks",
                     missing_ranks_of(run), "total",
                     run->total.rows ? object_of(document->metrics, &run->total, 0) : json_null(),
                     "over_ranks", spread_over_ranks(document->metrics, run), "regions", regions,
                     "energy", energy_of(&run->energy));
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

static void write_group(const struct group *group, void *context)
{
    struct document *document = context;
    write_item(document, object_of(document->metrics, group, document->keys));
}

static void start_array(struct document *document, const char *before, const char *name)
{
    fprintf(document->out, "%s\"%s\": [", before, name);
    document->has_items = false;
}

static bool print_json(const struct report *report, FILE *out)
{
    struct document document = {out, loader_metrics(report->loader),
                                report->keys ? report->keys : KEY_THREAD, false};
    struct summary summary;
    json_start();
    bool fine = lines_load(report, document.keys, WITH_REGIONS | WITH_ENERGY, &summary);
    if (fine) {
        start_array(&document, "{", "by");
        for (unsigned keys = document.keys; keys; keys &= keys - 1)
            write_item(&document, json_string(group_key_name(keys & -keys)));
        start_array(&document, "\n], ", "runs");
        for (size_t run = 0; run < summary.run_count; run++)
            write_item(&document, run_object(&document, summary.runs[run]));
        start_array(&document, "\n], ", "rows");
        fine = lines_visit(report, document.keys, &summary, write_group, &document);
        fputs("\n]}\n", out);
    }
    summary_release(&summary);
    return fine;
}

REPORT_FORMAT(json_format) = {.name = "json", .print = print_json};
