#include "tool/model/compare/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/figure.h"
#include "tool/base/message.h"

/* Work that an event did not see puts its total in doubt when there is much of it... */
#define MUCH_UNSEEN_SHARE 0.1
#define MUCH_UNSEEN_NS 2e6
/* ...or when one side has more of it than the other. */
#define MORE_UNSEEN_SHARE 0.001
#define MORE_UNSEEN_NS 1e6

#define RUNS_WORTH_SUGGESTING 2000

static bool is_measured(const struct side *side, const char *name)
{
    struct reading reading = side_read(side, name);
    free(reading.hole);
    return reading.total.count > 0;
}

static bool both_measured(const struct side sides[SIDE_COUNT], const char *name)
{
    return is_measured(&sides[OLD], name) && is_measured(&sides[NEW], name);
}

static bool settle_mode(struct judgement *judgement, const struct side sides[SIDE_COUNT])
{
    const char *old = side_mode(&sides[OLD]), *new = side_mode(&sides[NEW]);
    if (old && new && (!*old || !*new || strcmp(old, new) == 0)) {
        judgement->mode = *old ? old : new;
        return true;
    }
    complain("mixed modes: old was counted in mode %s, and new in mode %s. Measure both as one "
             "user, with one kernel.perf_event_paranoid",
             old ? old : "user and user+kernel", new ? new : "user and user+kernel");
    return false;
}

static bool named_are_measured(const struct side sides[SIDE_COUNT],
                               const struct quantities *quantities)
{
    for (size_t i = 0; i < quantities->count; i++) {
        const char *name = quantities->list[i].name;
        if (!quantities->list[i].named && !quantities->list[i].gated)
            continue;
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (is_measured(&sides[side], name))
                continue;
            complain("cannot compare %s, which the %s side did not count: %s", name,
                     side_name(side), side_why_empty(&sides[side], name));
            return false;
        }
    }
    return true;
}

static const char *default_gate(const struct side sides[SIDE_COUNT])
{
    if (both_measured(sides, "instructions"))
        return "instructions";
    return both_measured(sides, "instructions:u") ? "instructions:u" : CPU_TIME;
}

static void add_unnamed_quantities(struct judgement *judgement, const struct side sides[SIDE_COUNT],
                                   struct quantities *quantities, const struct terms *terms)
{
    if (quantities->wants_default_gate) {
        const char *name = default_gate(sides);
        struct quantity *gate = quantities_get(quantities, name);
        judgement->fell_back_to_cpu = !gate->gated && strcmp(name, CPU_TIME) == 0;
        if (!gate->gated)
            gate->limit = quantities->bare_limit;
        gate->gated = true;
    }
    FOR_EACH_COLUMN(column, &sides[NEW].columns)
        if (column->is_asked)
            quantities_get(quantities, column->name);
    const struct amounts *amounts = loader_amounts(sides[OLD].loader);
    for (int amount = AMOUNT_FIRST_EVENT; amount < amounts->count && terms->wants_all_events;
         amount++)
        if (amounts->list[amount].is_event)
            quantities_get(quantities, amounts->list[amount].name);
    quantities_get(quantities, CPU_TIME);
    quantities_get(quantities, WALL_TIME);
}

static bool is_worrying(const struct measurements *unseen, const struct measurements *other,
                        double cpu_ns, double confidence)
{
    struct interval excess = absolute_change(other, unseen, confidence);
    return unseen->mean > fmax(MUCH_UNSEEN_NS, MUCH_UNSEEN_SHARE * cpu_ns) ||
           (excess.low > 0 && excess.estimate > fmax(MORE_UNSEEN_NS, MORE_UNSEEN_SHARE * cpu_ns));
}

/* A pool that seems to have shrunk may only have gone out of sight. */
static void doubt_pools(struct pool_changes *pools, const struct reading readings[SIDE_COUNT],
                        double confidence)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!is_worrying(&readings[side].unpooled_ns, &readings[!side].unpooled_ns,
                         readings[side].cpu_ns.mean, confidence))
            continue;
        for (struct pool_change *pool = pools->list; pool < pools->list + pools->count; pool++)
            pool->partial[side] |= pool->sides[side].mean < pool->sides[!side].mean;
    }
}

/* Why this side's total may be too low, or NULL. */
static char *doubt_about(const struct reading *own, const struct reading *other, double confidence)
{
    if (own->hole)
        return must_format("%s", own->hole);
    if (other->runs_with_remainder && own->runs_with_remainder < own->total.count)
        return must_format("unlike the other side, its runs lack the remainder row, which "
                           "holds loading and teardown. Collect both sides in the same way");
    double unseen = own->unseen_ns.mean, cpu = own->cpu_ns.mean;
    if (!is_worrying(&own->unseen_ns, &other->unseen_ns, cpu, confidence))
        return NULL;
    return must_format("%s of its CPU time (%s) went uncounted, as in a static or killed child, a "
                       "cleared environment or threads that the shim cannot see",
                       figure_time(unseen).text, figure_percent(unseen / cpu).text);
}

static enum verdict verdict_of(struct interval change, const struct quantity *quantity)
{
    double least_harm = quantity->must_not_fall ? -change.high : change.low;
    double most_harm = quantity->must_not_fall ? -change.low : change.high;
    if (least_harm > quantity->limit)
        return VERDICT_REGRESSION;
    return most_harm <= quantity->limit ? VERDICT_PASS : VERDICT_CANNOT_TELL;
}

/* How many runs of each would decide, if the means and deviations stayed as they are. */
static uint64_t runs_to_decide(const struct result *result, double confidence)
{
    size_t most = MAX_OF(result->sides[OLD].count, result->sides[NEW].count);
    if (result->doubts[OLD] || result->doubts[NEW] || result->sides[OLD].count < 2 ||
        result->sides[NEW].count < 2)
        return 0;
    for (size_t runs = 2 * most; runs <= RUNS_WORTH_SUGGESTING; runs *= 2) {
        struct measurements longer[SIDE_COUNT];
        for (int side = 0; side < SIDE_COUNT; side++) {
            double deviation = sample_deviation(&result->sides[side]);
            longer[side] = (struct measurements){runs, result->sides[side].mean,
                                                 deviation * deviation * (double)(runs - 1),
                                                 result->sides[side].has_fractions};
        }
        struct interval change = relative_change(&longer[OLD], &longer[NEW], confidence);
        if (verdict_of(change, &result->quantity) != VERDICT_CANNOT_TELL)
            return runs;
    }
    return 0;
}

static struct result examine(const struct side sides[SIDE_COUNT], const struct quantity *quantity,
                             size_t pool_limit, double confidence)
{
    struct result result = {.quantity = *quantity};
    struct reading readings[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        readings[side] = side_read(&sides[side], quantity->name);
    for (int side = 0; side < SIDE_COUNT; side++) {
        result.sides[side] = readings[side].total;
        result.multiplexed |= readings[side].multiplexed;
        if (sides[side].failure && !sides[!side].failure && sides[!side].outcomes)
            result.doubts[side] = must_format("a run did not finish as the other side's did (%s)",
                                              figure_ending(sides[side].failure).text);
        else
            result.doubts[side] = doubt_about(&readings[side], &readings[!side], confidence);
    }
    free(readings[OLD].hole);
    free(readings[NEW].hole);

    result.change = relative_change(&result.sides[OLD], &result.sides[NEW], confidence);
    /* Work that went uncounted may have moved a metric either way. */
    const struct column *column = side_column(&sides[OLD], quantity->name);
    result.quantity.is_metric = column->binding;
    bool is_adrift = column->binding && (result.doubts[OLD] || result.doubts[NEW]);
    if (result.doubts[OLD] || is_adrift)
        result.change.low = -1;
    if (result.doubts[NEW] || is_adrift)
        result.change.high = INFINITY;
    result.verdict = quantity->gated ? verdict_of(result.change, quantity) : VERDICT_PASS;
    if (result.verdict == VERDICT_CANNOT_TELL)
        result.runs_needed = runs_to_decide(&result, confidence);

    result.unit = column->unit;
    if (!column->binding && !side_column(&sides[NEW], quantity->name)->binding &&
        loader_amounts(sides[OLD].loader)->list[column->inputs[0]].adding == ADDS_SUM)
        result.pools = pools_compare(sides, quantity->name, pool_limit, confidence);
    doubt_pools(&result.pools, readings, confidence);
    return result;
}

bool judge(struct judgement *judgement, struct side sides[SIDE_COUNT],
           struct quantities *quantities, const struct terms *terms)
{
    *judgement =
        (struct judgement){.labels = {terms->labels[OLD], terms->labels[NEW]},
                           .is_alone = terms->is_alone,
                           .most_lines = terms->most_pools,
                           .runs = {sides[OLD].summary.run_count, sides[NEW].summary.run_count}};
    /* A baseline from the bare shim, or from 0.1.0's pcrun, still compares with today's runs. */
    judgement->skips_remainder =
        !sides[OLD].remainders && sides[NEW].remainders && sides[NEW].outcomes;
    sides[NEW].skips_remainder = judgement->skips_remainder;
    add_unnamed_quantities(judgement, sides, quantities, terms);
    if (!settle_mode(judgement, sides) || !named_are_measured(sides, quantities))
        return false;

    /* Each gate is a chance of a false alarm, so they share the risk (Bonferroni). */
    double gates = 0;
    for (size_t i = 0; i < quantities->count; i++)
        gates += quantities->list[i].gated;
    judgement->confidence = 1 - (1 - terms->confidence) / fmax(gates, 1);

    judgement->results = must_alloc(quantities->count, sizeof *judgement->results);
    for (size_t i = 0; i < quantities->count; i++) {
        if (!both_measured(sides, quantities->list[i].name))
            continue;
        struct result *result = &judgement->results[judgement->count++];
        *result = examine(sides, &quantities->list[i], terms->most_pools, judgement->confidence);
        if (result->verdict != VERDICT_PASS && judgement->verdict != VERDICT_REGRESSION)
            judgement->verdict = result->verdict;
    }
    return true;
}

void judgement_release(struct judgement *judgement)
{
    for (size_t i = 0; i < judgement->count; i++) {
        free(judgement->results[i].doubts[OLD]);
        free(judgement->results[i].doubts[NEW]);
        pools_release(&judgement->results[i].pools);
    }
    free(judgement->results);
}
