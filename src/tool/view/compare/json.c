/* json.c: for scripts. Changes and limits are fractions, and what is unbounded is null. */
#include <math.h>

#include "tool/base/json.h"
#include "tool/view/compare/print.h"

static json_t *number_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static json_t *sample_object(const struct measurements *sample)
{
    return json_pack("{sI sf so}", "runs", (json_int_t)sample->count, "mean", sample->mean,
                     "deviation", number_if(sample->count > 1, sample_deviation(sample)));
}

static json_t *figures_of(const char *name, const struct measurements sides[SIDE_COUNT],
                          struct interval change, bool known)
{
    json_t *object = json_pack("{so}", "name", json_text(name));
    for (int side = 0; side < SIDE_COUNT; side++)
        json_object_set_new(object, side_name(side), sample_object(&sides[side]));
    json_object_set_new(object, "change", number_if(known, change.estimate));
    json_object_set_new(object, "low", number_if(known, change.low));
    json_object_set_new(object, "high", number_if(known, change.high));
    return object;
}

static json_t *object_of(const struct result *result)
{
    const struct quantity *quantity = &result->quantity;
    json_t *object = figures_of(quantity->name, result->sides, result->change, true);
    for (int side = 0; side < SIDE_COUNT; side++) {
        json_object_set_new(json_object_get(object, side_name(side)), "incomplete",
                            json_text(result->doubts[side]));
        if (result->doubts[side])
            json_object_set_new(object, "change", json_null());
    }
    json_object_set_new(object, "limit", number_if(quantity->gated, signed_limit(quantity)));
    const char *direction = quantity->must_not_fall ? "below" : "above";
    json_object_set_new(object, "fails", json_text(quantity->gated ? direction : NULL));
    json_object_set_new(object, "verdict",
                        json_text(quantity->gated ? verdict_word(result->verdict) : NULL));
    json_object_set_new(object, "multiplexed", json_boolean(result->multiplexed));
    json_t *pools = json_array();
    for (size_t i = 0; i < result->pools.count; i++) {
        const struct pool_change *pool = &result->pools.list[i];
        json_array_append_new(
            pools, figures_of(pool->label, pool->sides, pool->change, pool_is_whole(pool)));
    }
    json_object_set_new(object, "pools", pools);
    return object;
}

static json_t *figures_of_one(const char *name, const struct measurements *sample,
                              double confidence)
{
    struct interval mean = mean_interval(sample, confidence);
    json_t *object = sample_object(sample);
    json_object_update_new(object, json_pack("{so so so}", "name", json_text(name), "low",
                                             number_if(true, mean.low), "high",
                                             number_if(true, mean.high)));
    return object;
}

static json_t *object_of_one(const struct result *result, double confidence)
{
    json_t *object = figures_of_one(result->quantity.name, &result->sides[OLD], confidence);
    json_t *pools = json_array();
    for (const struct pool_change *pool = result->pools.list;
         pool < result->pools.list + result->pools.count; pool++)
        json_array_append_new(pools, figures_of_one(pool->label, &pool->sides[OLD], confidence));
    json_object_update_new(object,
                           json_pack("{so sb so}", "incomplete", json_text(result->doubts[OLD]),
                                     "multiplexed", result->multiplexed, "pools", pools));
    return object;
}

static void add_functions(json_t *document, const struct judgement *judgement)
{
    const struct difference *difference = judgement->difference;
    json_t *functions = json_array();
    for (size_t i = 0; i < function_lines(judgement); i++) {
        const struct function_change *function = difference->changed[i];
        const struct measurements *sides = function->sides;
        json_t *object =
            figures_of(function->name, sides,
                       relative_change(&sides[OLD], &sides[NEW], judgement->confidence), true);
        json_object_set_new(object, "module", json_text(function->module));
        json_array_append_new(functions, object);
    }
    json_object_set_new(document, "functions", functions);
    json_object_set_new(document, "samples",
                        json_pack("{so so so}", "event", json_text(difference->merged.event), "old",
                                  json_count(difference->samples[OLD]), "new",
                                  json_count(difference->samples[NEW])));
}

void print_json(const struct judgement *judgement, FILE *out)
{
    json_t *events = json_array();
    for (const struct result *result = judgement->results;
         result < judgement->results + judgement->count; result++)
        json_array_append_new(events, judgement->is_alone
                                          ? object_of_one(result, judgement->confidence)
                                          : object_of(result));
    json_t *document = judgement->is_alone
                           ? json_object()
                           : json_pack("{ss}", "verdict", verdict_word(judgement->verdict));
    for (int side = 0; side < judgement_side_count(judgement); side++)
        json_object_set_new(document, judgement_side_name(judgement, side),
                            json_text(judgement->labels[side]));
    json_object_update_new(document,
                           json_pack("{so sf so}", "mode", json_text(judgement->mode), "confidence",
                                     judgement->confidence, "events", events));
    if (judgement->difference)
        add_functions(document, judgement);
    json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(document);
}
