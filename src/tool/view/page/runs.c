#include "tool/view/page/runs.h"

#include "tool/model/findings.h"
#include "tool/model/spread.h"

/* One pool in each run, or NULL where that lacks it. */
struct shared_pool {
    const struct group *in[RUNS_MAX];
    const char *label;
    size_t colour;
};

struct shared_pools {
    struct shared_pool list[RUNS_MAX * POOL_COLOURS];
    size_t count;
};

static bool is_shared(const struct shared_pools *pools, size_t run, const struct group *pool)
{
    for (size_t index = 0; index < pools->count; index++)
        if (pools->list[index].in[run] == pool)
            return true;
    return false;
}

/* By its key, or else by its label: a key changes with the build, and a label with the pool's size.
 */
static const struct group *counterpart_in(const struct run_summary *run, const struct group *pool)
{
    const struct group *same =
        run->pools.count ? grouping_find(run->pools.grouping, pool->first) : NULL;
    for (size_t index = 0; !same && index < run->pools.count; index++)
        if (strcmp(run->pools.list[index]->label, pool->label) == 0)
            same = run->pools.list[index];
    return same;
}

static bool colour_is_free(const struct shared_pools *pools, const struct shared_pool *pool,
                           size_t colour)
{
    for (const struct shared_pool *other = pools->list; other < pools->list + pools->count; other++)
        for (size_t run = 0; other->colour == colour && run < RUNS_MAX; run++)
            if (other->in[run] && pool->in[run])
                return false;
    return true;
}

/* Once all colours are given, pools that never meet in a run share one. The rest are grey. */
static size_t colour_for(const struct shared_pools *pools, const struct shared_pool *pool)
{
    for (size_t turn = 0; turn < POOL_COLOURS; turn++)
        if (colour_is_free(pools, pool, (pools->count + turn) % POOL_COLOURS))
            return (pools->count + turn) % POOL_COLOURS;
    return POOL_COLOURS;
}

static void share_pool(struct shared_pools *pools, const struct run_summary *const *runs,
                       size_t count, const struct group *pool)
{
    struct shared_pool shared = {.label = pool->label};
    for (size_t run = 0; run < count; run++) {
        const struct group *same = counterpart_in(runs[run], pool);
        shared.in[run] = is_shared(pools, run, same) ? NULL : same;
    }
    shared.colour = colour_for(pools, &shared);
    pools->list[pools->count++] = shared;
}

static json_t *describe_pool(const struct shared_pool *pool, const struct run_summary *const *runs,
                             size_t count, const struct column *cpu_time)
{
    json_t *places = json_array(), *cells = json_array();
    for (size_t run = 0; run < count; run++) {
        struct line line = run_total_line(runs[run], KEY_POOL);
        line.group = pool->in[run];
        json_array_append_new(places, line.group ? json_count(line.group->place) : json_null());
        json_array_append_new(cells,
                              line.group ? cell_of(runs[run], cpu_time, &line) : json_string(""));
    }
    return json_pack("{so so so so}", "label", shown_text(pool->label), "colour",
                     json_count(pool->colour), "places", places, "cells", cells);
}

json_t *shared_pools_of(const struct report *report, const struct run_summary *const *runs,
                        size_t count)
{
    struct shared_pools pools = {0};
    for (size_t place = 0; place < POOL_COLOURS; place++) {
        for (size_t run = 0; run < count; run++) {
            struct groups own = runs[run]->pools;
            if (place < own.count && !is_shared(&pools, run, own.list[place]))
                share_pool(&pools, runs, count, own.list[place]);
        }
    }
    const struct column *cpu_time = columns_named(&report->choice.all, "cpu_ns");
    json_t *list = json_array();
    for (size_t index = 0; index < pools.count; index++)
        json_array_append_new(list, describe_pool(&pools.list[index], runs, count, cpu_time));
    return list;
}

/* Releases them. */
static json_t *texts_of(struct findings findings)
{
    json_t *texts = json_array();
    for (size_t index = 0; index < findings.count; index++)
        json_array_append_new(texts, shown_text(findings.list[index].text));
    findings_release(&findings);
    return texts;
}

json_t *runs_side_by_side(const struct report *report, size_t limit)
{
    const struct summary *summary = &report->summary;
    if (!(report->keys & KEY_RUN) || summary->run_count < 2)
        return json_null();
    struct run_totals totals = run_totals_of(summary);
    struct line sum = {report->amounts, KEY_RUN, &totals.sum, &totals.sum, false};
    struct listing listing = listing_start_under(report, summary->runs[0], sum);
    for (size_t index = 0; index < MIN_OF(totals.runs.count, limit); index++) {
        listing.run = summary_find(summary, totals.runs.list[index]->label);
        json_object_set_new(listing_add(&listing, totals.runs.list[index]), "command",
                            shown_text(listing.run->command));
    }
    json_t *object = listing_finish(&listing);
    json_object_set_new(object, "findings",
                        texts_of(findings_among(totals.runs, KEY_RUN, &totals.sum)));
    run_totals_release(&totals);
    return object;
}
