/* print.h: a judgement in each format, and the wording that the formats share. */
#pragma once

#include <stdio.h>

#include "tool/base/figure.h"
#include "tool/model/compare/judge.h"

void print_table(const struct judgement *judgement, FILE *out);
void print_markdown(const struct judgement *judgement, FILE *out);
void print_json(const struct judgement *judgement, FILE *out);

const char *verdict_word(enum verdict verdict);

/* Negative where the quantity fails by falling. */
static inline double signed_limit(const struct quantity *quantity)
{
    return quantity->must_not_fall ? -quantity->limit : quantity->limit;
}

/* The columns after a line's label. */
enum {
    CELL_OLD,
    CELL_NEW,
    CELL_CHANGE,
    CELL_INTERVAL,
    CELL_LIMIT,
    CELL_VERDICT,
    CELL_COUNT,
    POOL_CELL_COUNT = CELL_LIMIT,
    ALONE_CELL_COUNT = 3 /* one command has a mean, a deviation and an interval instead */
};

struct cells {
    struct figure at[CELL_COUNT];
};

struct cells heading_cells(const struct judgement *judgement);
struct cells result_cells(const struct judgement *judgement, const struct result *result);
struct cells pool_cells(const struct judgement *judgement, const struct result *result,
                        const struct pool_change *pool);

/* How many of the cells its lines have. */
static inline size_t judgement_cell_count(const struct judgement *judgement, bool of_pools)
{
    if (judgement->is_alone)
        return ALONE_CELL_COUNT;
    return of_pools ? POOL_CELL_COUNT : CELL_COUNT;
}

/* One command alone has a single side, which is called "command". */
static inline int judgement_side_count(const struct judgement *judgement)
{
    return judgement->is_alone ? 1 : SIDE_COUNT;
}

static inline const char *judgement_side_name(const struct judgement *judgement, int side)
{
    return judgement->is_alone ? "command" : side_name(side);
}

/* The functions that changed most: how many have a line, and their cells. */
enum { FUNCTION_CELL_COUNT = CELL_INTERVAL };
size_t function_lines(const struct judgement *judgement);
struct cells function_cells(const struct difference *difference, size_t index);

/* One pool says no more than the total does. */
static inline bool result_shows_pools(const struct result *result)
{
    return result->pools.count + result->pools.left_out > 1;
}

/* Calls say with each sentence that explains the verdict or qualifies the figures. */
void judgement_explain(const struct judgement *judgement,
                       void (*say)(const char *sentence, FILE *out), FILE *out);
