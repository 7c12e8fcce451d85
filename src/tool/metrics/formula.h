/* formula.h: the language of metrics.
 *
 *     struct formula formula;
 *     if (formula_parse(&formula, &(struct formula_text){"x", "a / (b + 1)"}, NULL, NULL))
 *         value = formula_value(&formula, values_of_a_and_b);
 *     formula_release(&formula);
 */
#pragma once

#include "events/scan.h"

enum {
    FORMULA_LENGTH_MAX = 8192, /* bytes of one text */
    FORMULA_DEPTH_MAX = 64,    /* brackets and metrics within each other */
    FORMULA_STEPS_MAX = 4096,  /* names, numbers and operators, with those of the metrics named */
    FORMULA_INPUTS_MAX = 128,
};

struct formula_text {
    const char *name;
    const char *text;
    size_t start; /* past the "NAME =" of a text that has one, so that positions are the user's */
};

struct formula_input {
    char *name;
    const struct formula_text *source; /* where it first stands */
    size_t offset;
};

/* Steps come after their operands. A branch that a constant rules out needs no input. */
struct formula {
    struct formula_step *steps;
    size_t step_count;
    struct formula_input *inputs;
    size_t input_count;
    bool divides;
    char *fault; /* what is wrong, and where; or NULL */
};

/* The text of another metric, which becomes part of the formula; or NULL for an input. */
typedef const struct formula_text *formula_finder(const char *name, const void *context);

/* The texts must outlast the formula, which is to be released in any case. find may be NULL. */
bool formula_parse(struct formula *formula, const struct formula_text *text, formula_finder *find,
                   const void *context);
void formula_release(struct formula *formula);

/* NAN after a division by 0, or an overflow. */
double formula_value(const struct formula *formula, const double *inputs);

/* The name that needs no quotes at the start of text. It is empty if there is none. */
struct span formula_bare_name(const char *text);

/* "metric x, at position 7 ('b + 1'): WHAT", to be freed. */
char *formula_fault_at(const struct formula_text *source, size_t offset, const char *what);
