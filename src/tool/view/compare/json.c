/* json.c: for scripts. Changes and limits are fractions, and what is unbounded is null. */
#include <math.h>

#include "tool/base/json.h"
#include "tool/view/compare/print.h"

static json_t *number_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static json_t *figures_of(const char *name, const struct measurements sides[SIDE_COUNT],
                          struct interval change, bool known)
{
    json_t *object = json_pack("{so}", "name", json_text(name));
    for (int side = 0; side < SIDE_COUNT; side++)
        json_object_set_new(
            object, side_name(side),
            json_pack("{sIsfso}", "runs", (json_int_t)sides[side].count, "mean", sides[side].mean,
                      "deviation",
                      number_if(sides[side].count > 1, sample_deviation(&sides[side]))));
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
    json_object_set_new(object, "limit", number_if(quantity->gated, quantity->limit));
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

void print_json(const struct judgement *judgement, FILE *out)
{
    json_t *events = json_array();
    for (size_t i = 0; i < judgement->count; i++)
        json_array_append_new(events, object_of(&judgement->results[i]));
    json_t *document = json_pack(
        "{sssosososfso}", "verdict", verdict_word(judgement->verdict), "old",
        json_text(judgement->labels[OLD]), "new", json_text(judgement->labels[NEW]), "mode",
        json_text(judgement->mode), "confidence", judgement->confidence, "events", events);
    json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(document);
}
