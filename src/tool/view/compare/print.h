/* print.h: a judgement in each format, and the wording that the formats share. */
#pragma once

#include <stdio.h>

#include "tool/base/figure.h"
#include "tool/model/compare/judge.h"

void print_table(const struct judgement *judgement, FILE *out);
void print_markdown(const struct judgement *judgement, FILE *out);
void print_json(const struct judgement *judgement, FILE *out);

const char *verdict_word(enum verdict verdict);

/* The columns after a line's label. */
enum {
    CELL_OLD,
    CELL_NEW,
    CELL_CHANGE,
    CELL_INTERVAL,
    CELL_LIMIT,
    CELL_VERDICT,
    CELL_COUNT,
    POOL_CELL_COUNT = CELL_LIMIT
};

struct cells {
    struct figure at[CELL_COUNT];
};

struct cells heading_cells(const struct judgement *judgement);
struct cells result_cells(const struct result *result);
struct cells pool_cells(const struct result *result, const struct pool_change *pool);

/* One pool says no more than the total does. */
static inline bool result_shows_pools(const struct result *result)
{
    return result->pools.count + result->pools.left_out > 1;
}

/* Calls say with each sentence that explains the verdict or qualifies the figures. */
void judgement_explain(const struct judgement *judgement,
                       void (*say)(const char *sentence, FILE *out), FILE *out);
