/* definitions.h: the metrics that are not built in: the user's, and those from perf's tables. */
#pragma once

#include "tool/base/json.h"
#include "tool/metrics/formula.h"

enum { DEFINITIONS_MAX = 1000 };

struct definition {
    struct formula_text formula;
    const char *unit, *help; /* may be NULL */
    double scale;            /* for its own column. Other formulas get the value without it */
    bool is_share;
    bool is_shown; /* else only other formulas use it */
    bool is_saved; /* it came with a report, and not from the command line */
};

/* All zeros is empty. */
struct definitions {
    struct definition **list;
    size_t count;
};

/* Copies the strings. The name must be new. NULL, after a complaint, past the limit. */
struct definition *definitions_add(struct definitions *definitions, struct definition definition);

/* In any letter case. NULL if there is none. */
struct definition *definitions_find(const struct definitions *definitions, const char *name);

/* Adds "NAME = FORMULA". False after a complaint. */
bool definitions_add_typed(struct definitions *definitions, const char *typed);

/* With the other definitions that it names worked in. */
bool definition_parse(const struct definition *definition, const struct definitions *definitions,
                      struct formula *formula);

/* As NAME.run.json keeps them. Loading passes over names that are taken, and what is damaged. */
json_t *definitions_as_json(const struct definitions *definitions);
void definitions_load(struct definitions *definitions, json_t *array);

void definitions_release(struct definitions *definitions);
