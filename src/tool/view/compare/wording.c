/* wording.c: a judgement's figures and reasons, as people read them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"
#include "tool/view/changes.h"
#include "tool/view/compare/print.h"

const char *verdict_word(enum verdict verdict)
{
    if (verdict == VERDICT_CANNOT_TELL)
        return "cannot tell";
    return verdict == VERDICT_PASS ? "pass" : "regression";
}

static struct figure change_text(double fraction)
{
    if (isinf(fraction))
        return figure_format("+inf");
    if (fraction == 0 || fraction == -1)
        return figure_format("%.0f%%", 100 * fraction);
    double size = fabs(fraction);
    int decimals = 0;
    if (size < 1e-4)
        decimals = 4;
    else if (size < 0.09995)
        decimals = 2;
    else if (size < 10)
        decimals = 1;
    return figure_format("%+.*f%%", decimals, 100 * fraction);
}

static struct figure interval_text(struct interval change)
{
    if (change.low == -1 && isinf(change.high))
        return figure_format("unknown");
    if (isinf(change.high))
        return figure_format("%s or more", change_text(change.low).text);
    return figure_format("%s to %s", change_text(change.low).text, change_text(change.high).text);
}

static struct figure limit_text(const struct result *result)
{
    return figure_format("%g%%", 100 * signed_limit(&result->quantity));
}

static struct figure mean_text(const struct result *result, double mean, bool is_lower_bound)
{
    bool is_small_count = result->unit == UNIT_COUNT && mean < 100 && mean != floor(mean);
    return figure_marked(is_small_count ? figure_format("%.1f", mean)
                                        : figure_in(result->unit, mean),
                         is_lower_bound && !result->quantity.is_metric, result->multiplexed);
}

static struct cells cells_of_one(const struct judgement *judgement, const struct result *result,
                                 const struct measurements *sample, bool is_lower_bound)
{
    struct cells cells = {{mean_text(result, sample->mean, is_lower_bound)}};
    struct interval mean = mean_interval(sample, judgement->confidence);
    if (sample->count < 2)
        return cells;
    if (sample->mean != 0)
        cells.at[1] = figure_percent(sample_deviation(sample) / fabs(sample->mean));
    mean.low = result->quantity.is_metric ? mean.low : fmax(mean.low, 0);
    cells.at[2] = figure_format("%s to %s", figure_in(result->unit, mean.low).text,
                                figure_in(result->unit, mean.high).text);
    return cells;
}

struct cells heading_cells(const struct judgement *judgement)
{
    struct figure interval = figure_format("%.4g%% interval", 100 * judgement->confidence);
    if (judgement->is_alone)
        return (struct cells){{{"mean"}, {"deviation"}, interval}};
    return (struct cells){{{"old"}, {"new"}, {"change"}, interval, {"limit"}, {"verdict"}}};
}

struct cells result_cells(const struct judgement *judgement, const struct result *result)
{
    if (judgement->is_alone)
        return cells_of_one(judgement, result, &result->sides[OLD], result->doubts[OLD]);
    struct cells cells = {{mean_text(result, result->sides[OLD].mean, result->doubts[OLD]),
                           mean_text(result, result->sides[NEW].mean, result->doubts[NEW]),
                           change_text(result->change.estimate), interval_text(result->change)}};
    if (result->doubts[OLD] || result->doubts[NEW])
        cells.at[CELL_CHANGE] = figure_format("?");
    if (result->quantity.gated) {
        cells.at[CELL_LIMIT] = limit_text(result);
        cells.at[CELL_VERDICT] = figure_format("%s", verdict_word(result->verdict));
    }
    return cells;
}

struct cells pool_cells(const struct judgement *judgement, const struct result *result,
                        const struct pool_change *pool)
{
    if (judgement->is_alone)
        return cells_of_one(judgement, result, &pool->sides[OLD], pool->partial[OLD]);
    struct cells cells = {{mean_text(result, pool->sides[OLD].mean, pool->partial[OLD]),
                           mean_text(result, pool->sides[NEW].mean, pool->partial[NEW]),
                           change_text(pool->change.estimate), interval_text(pool->change)}};
    if (!pool_is_whole(pool) || isinf(pool->change.estimate)) {
        cells.at[CELL_CHANGE] = figure_format("%s", pool_is_whole(pool) ? "new" : "?");
        cells.at[CELL_INTERVAL] = (struct figure){""};
    }
    return cells;
}

size_t function_lines(const struct judgement *judgement)
{
    return judgement->difference ? MIN_OF(judgement->difference->count, judgement->most_lines) : 0;
}

struct cells function_cells(const struct difference *difference, size_t index)
{
    const struct measurements *sides = difference->changed[index]->sides;
    return (struct cells){{weight_figure(difference, sides[OLD].mean),
                           weight_figure(difference, sides[NEW].mean),
                           growth_figure(sides[OLD].mean, sides[NEW].mean)}};
}

static char *explain_gate(const struct result *result)
{
    const char *name = result->quantity.name;
    struct figure limit = limit_text(result);
    if (result->verdict != VERDICT_CANNOT_TELL) {
        bool has_passed = result->verdict == VERDICT_PASS,
             must_not_fall = result->quantity.must_not_fall;
        /* The end of the interval that is nearer to the limit. */
        bool is_upper = must_not_fall ? !has_passed : has_passed;
        const char *beyond = must_not_fall ? "below" : "above";
        return must_format("The change in %s is at %s %s, %s its limit of %s.", name,
                           is_upper ? "most" : "least",
                           change_text(is_upper ? result->change.high : result->change.low).text,
                           has_passed ? "within" : beyond, limit.text);
    }
    if (result->doubts[OLD] || result->doubts[NEW])
        return must_format("Part of %s went uncounted, so its change may lie on either side of %s.",
                           name, limit.text);
    if (result->sides[OLD].count < 2 || result->sides[NEW].count < 2)
        return must_format("One run does not show the noise in %s. Give each side two runs or "
                           "more, each with its own run id.",
                           name);
    if (result->runs_needed)
        return must_format("The interval of %s spans its limit of %s. About %" PRIu64
                           " runs of each might decide it.",
                           name, limit.text, result->runs_needed);
    return must_format("The interval of %s spans its limit of %s, and the noise is too large for "
                       "more runs to be likely to decide it.",
                       name, limit.text);
}

static bool same_doubt(const struct result *a, const struct result *b, int side)
{
    return a->doubts[side] && b->doubts[side] && strcmp(a->doubts[side], b->doubts[side]) == 0 &&
           a->quantity.is_metric == b->quantity.is_metric;
}

/* Names all the results that share the doubt of the one at index, or NULL if it is not first. */
static char *explain_doubt(const struct judgement *judgement, size_t index, int side)
{
    const struct result *result = &judgement->results[index];
    char *names = NULL;
    for (size_t i = 0; i < judgement->count; i++) {
        if (!same_doubt(result, &judgement->results[i], side))
            continue;
        if (i < index)
            return NULL;
        must_append(&names, ", ", "%s", judgement->results[i].quantity.name);
    }
    if (!names)
        return NULL;
    const char *lack = result->quantity.is_metric ? "no sure figure" : "only a lower bound";
    char *sentence =
        must_format("The %s%s has %s for %s: %s.", judgement_side_name(judgement, side),
                    judgement->is_alone ? "" : " side", lack, names, result->doubts[side]);
    free(names);
    return sentence;
}

static void say_and_free(char *sentence, void (*say)(const char *, FILE *), FILE *out)
{
    if (sentence)
        say(sentence, out);
    free(sentence);
}

void judgement_explain(const struct judgement *judgement,
                       void (*say)(const char *sentence, FILE *out), FILE *out)
{
    bool multiplexed = false;
    for (size_t i = 0; i < judgement->count; i++) {
        if (judgement->results[i].quantity.gated)
            say_and_free(explain_gate(&judgement->results[i]), say, out);
        multiplexed |= judgement->results[i].multiplexed;
    }
    for (size_t i = 0; i < judgement->count; i++)
        for (int side = 0; side < judgement_side_count(judgement); side++)
            say_and_free(explain_doubt(judgement, i, side), say, out);
    if (judgement->difference) {
        say_and_free(difference_headline(judgement->difference), say, out);
        say_and_free(difference_basis(judgement->difference), say, out);
    }
    if (judgement->fell_back_to_cpu)
        say("Gated on CPU time, which is noisier, because instructions were not counted.", out);
    if (judgement->skips_remainder)
        say("The old runs have no remainder row, so that of the new ones is left out.", out);
    if (multiplexed)
        say("Counts with a ~ are estimates: the events shared counters. Ask for fewer.", out);
    if (strcmp(judgement->mode, "user") == 0)
        say("Events were counted in user mode only.", out);
}
