#include "tool/metrics/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/lookup.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

enum { NO_STEP = -1, QUOTED_BYTES = 20 };

enum operation {
    CONSTANT,
    INPUT,
    CHOOSE, /* the first operand if the third is not 0, else the second */
    OR,
    XOR,
    AND,
    LESS,
    MORE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MIN,
    MAX,
};

struct formula_step {
    enum operation operation;
    int operands[3];
    double constant;
    int input;
    bool is_needed;
};

/* A higher rank binds more tightly. Rank 0 is for functions of two arguments. */
static const struct sign {
    const char *text;
    enum operation operation;
    int rank;
} signs[] = {
    {"or", OR, 1},      {"xor", XOR, 2}, {"and", AND, 3},  {"<", LESS, 4},
    {">", MORE, 4},     {"+", ADD, 5},   {"/", DIVIDE, 6}, {"-", SUBTRACT, 5},
    {"*", MULTIPLY, 6}, {"min", MIN, 0}, {"max", MAX, 0},  {"d_ratio", DIVIDE, 0},
};

/* Each name is read once, however often it is used. */
struct known_name {
    UT_hash_handle hh;
    int step;
    bool is_started;
    const struct formula_text *source;
    size_t offset;
};

struct parser {
    struct formula *formula;
    formula_finder *find;
    const void *context;
    struct known_name *names;
    const struct formula_text *source;
    const char *at;
    int depth;
};

static double apply(enum operation operation, double left, double right)
{
    if (isnan(left) || isnan(right))
        return NAN;
    switch (operation) {
    case OR:
        return left != 0 || right != 0;
    case XOR:
        return (left != 0) != (right != 0);
    case AND:
        return left != 0 && right != 0;
    case LESS:
        return left < right;
    case MORE:
        return left > right;
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return left * right;
    case DIVIDE:
        return right != 0 ? left / right : NAN;
    case MIN:
        return fmin(left, right);
    default:
        return fmax(left, right);
    }
}

static double finite_or_nan(double value)
{
    return isfinite(value) ? value : NAN;
}

double formula_value(const struct formula *formula, const double *inputs)
{
    double values[FORMULA_STEPS_MAX], value = NAN;
    for (size_t index = 0; index < formula->step_count; index++) {
        const struct formula_step *step = &formula->steps[index];
        const int *from = step->operands;
        if (!step->is_needed)
            continue;
        // NOLINTBEGIN(clang-analyzer-core.*): a needed step's operands are needed, and came first
        if (step->operation == CONSTANT)
            value = step->constant;
        else if (step->operation == INPUT)
            value = inputs[step->input];
        else if (step->operation == CHOOSE)
            value = isnan(values[from[2]]) ? NAN : values[values[from[2]] != 0 ? from[0] : from[1]];
        else
            value = finite_or_nan(apply(step->operation, values[from[0]], values[from[1]]));
        // NOLINTEND(clang-analyzer-core.*)
        values[index] = value;
    }
    return value;
}

char *formula_fault_at(const struct formula_text *source, size_t offset, const char *what)
{
    const char *rest = source->text + offset;
    if (!*rest)
        return must_format("metric %s, at position %zu (its end): %s", source->name, offset + 1,
                           what);
    return must_format("metric %s, at position %zu ('%.*s%s'): %s", source->name, offset + 1,
                       QUOTED_BYTES, rest, strlen(rest) > QUOTED_BYTES ? "..." : "", what);
}

__attribute__((format(printf, 2, 3))) static int fail(struct parser *parser, const char *format,
                                                      ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *what = must_vformat(format, arguments);
    va_end(arguments);
    if (!parser->formula->fault)
        parser->formula->fault =
            formula_fault_at(parser->source, (size_t)(parser->at - parser->source->text), what);
    free(what);
    return NO_STEP;
}

static int add_step(struct parser *parser, struct formula_step step)
{
    struct formula *formula = parser->formula;
    if (formula->step_count == FORMULA_STEPS_MAX)
        return fail(parser, "the limit is %d names, numbers and operators", FORMULA_STEPS_MAX);
    APPEND_TO(formula->steps, formula->step_count) = step;
    return (int)formula->step_count - 1;
}

static int add_constant(struct parser *parser, double constant)
{
    return add_step(parser, (struct formula_step){.operation = CONSTANT, .constant = constant});
}

static int combine(struct parser *parser, enum operation operation, int left, int right)
{
    if (left == NO_STEP || right == NO_STEP)
        return NO_STEP;
    const struct formula_step *steps = parser->formula->steps;
    if (steps[left].operation == CONSTANT && steps[right].operation == CONSTANT)
        return add_constant(
            parser, finite_or_nan(apply(operation, steps[left].constant, steps[right].constant)));
    return add_step(parser, (struct formula_step){operation, {left, right, right}, 0, 0, false});
}

static int choose(struct parser *parser, int yes, int no, int condition)
{
    if (yes == NO_STEP || no == NO_STEP || condition == NO_STEP)
        return NO_STEP;
    const struct formula_step *test = &parser->formula->steps[condition];
    if (test->operation != CONSTANT)
        return add_step(parser, (struct formula_step){CHOOSE, {yes, no, condition}, 0, 0, false});
    if (isnan(test->constant))
        return condition;
    return test->constant != 0 ? yes : no;
}

struct span formula_bare_name(const char *text)
{
    struct span name = {text, 0};
    if (isalpha((unsigned char)*text) || *text == '_')
        while (isalnum((unsigned char)text[name.length]) || is_one_of(text[name.length], "_-.:"))
            name.length++;
    return name;
}

/* A word, or else one character. */
static struct span next_token(struct parser *parser)
{
    parser->at += strspn(parser->at, SPACES);
    struct span word = formula_bare_name(parser->at);
    return word.length ? word : (struct span){parser->at, *parser->at != '\0'};
}

static bool take(struct parser *parser, const char *expected)
{
    struct span token = next_token(parser);
    bool is_there = word_is(token.start, token.length, expected);
    if (is_there)
        parser->at += token.length;
    return is_there;
}

/* Returns the step if what must follow it is there. */
static int followed_by(struct parser *parser, int step, const char *expected)
{
    if (step == NO_STEP || take(parser, expected))
        return step;
    return fail(parser, "expected an operator or '%s'", expected);
}

static const struct sign *sign_ahead(struct parser *parser)
{
    struct span token = next_token(parser);
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
        if (word_is(token.start, token.length, sign->text))
            return sign;
    return NULL;
}

static int read_expression(struct parser *parser);

static int read_whole(struct parser *parser, const struct formula_text *source)
{
    const struct formula_text *outer = parser->source;
    const char *resume = parser->at;
    parser->source = source;
    parser->at = source->text + source->start;
    int step;
    if (strnlen(source->text, FORMULA_LENGTH_MAX + 1) > FORMULA_LENGTH_MAX) {
        parser->at = source->text + FORMULA_LENGTH_MAX;
        step = fail(parser, "the limit is %d bytes", FORMULA_LENGTH_MAX);
    } else {
        step = read_expression(parser);
    }
    if (step != NO_STEP && next_token(parser).length)
        step = *parser->at == ')' ? fail(parser, "this bracket was never opened")
                                  : fail(parser, "expected one of + - * /");
    parser->source = outer;
    parser->at = resume;
    return step;
}

/* parser->at is at the name, or at its opening quote. */
static int read_name(struct parser *parser, struct span name, const char *end)
{
    struct known_name *known = HASH_GET(parser->names, name.start, name.length);
    if (known->is_started && known->step == NO_STEP)
        return fail(parser, "%s is worked out from itself", (const char *)known->hh.key);
    if (!known->is_started) {
        const struct formula_text *other =
            parser->find ? parser->find(known->hh.key, parser->context) : NULL;
        known->is_started = true;
        known->step = NO_STEP;
        known->source = other ? NULL : parser->source;
        known->offset = (size_t)(parser->at - parser->source->text);
        known->step = other ? read_whole(parser, other)
                            : add_step(parser, (struct formula_step){.operation = INPUT});
    }
    parser->at = end;
    return known->step;
}

static int read_quoted_name(struct parser *parser)
{
    struct span name = span_until(parser->at + 1, "\"");
    if (!*span_end(name))
        return fail(parser, "this quote is never closed");
    return name.length ? read_name(parser, name, span_end(name) + 1)
                       : fail(parser, "the quotes hold no name");
}

static int read_number(struct parser *parser)
{
    char *end;
    double number = strtod(parser->at, &end);
    if (end == parser->at || !isfinite(number))
        return fail(parser, "this is not a number, or too large a one");
    parser->at = end;
    return add_constant(parser, number);
}

/* After the opening bracket. min and max take any number of arguments. */
static int read_arguments(struct parser *parser, enum operation operation)
{
    int step = followed_by(parser, read_expression(parser), ",");
    bool has_more = step != NO_STEP;
    while (has_more) {
        step = combine(parser, operation, step, read_expression(parser));
        has_more = step != NO_STEP && operation != DIVIDE && take(parser, ",");
    }
    return followed_by(parser, step, ")");
}

static int read_word(struct parser *parser, struct span word)
{
    const char *after = span_end(word) + strspn(span_end(word), SPACES);
    if (*after != '(')
        return read_name(parser, word, span_end(word));
    const struct sign *function = sign_ahead(parser);
    if (!function || function->rank)
        return fail(parser, "there is no such function; there are min and max");
    parser->at = after + 1;
    return read_arguments(parser, function->operation);
}

static int read_unsigned_operand(struct parser *parser)
{
    struct span word = formula_bare_name(next_token(parser).start);
    if (word.length)
        return read_word(parser, word);
    if (take(parser, "("))
        return followed_by(parser, read_expression(parser), ")");
    if (*parser->at == '"')
        return read_quoted_name(parser);
    if (is_one_of(*parser->at, DIGITS "."))
        return read_number(parser);
    return fail(parser, "expected a number, a name or '('");
}

static int read_operand(struct parser *parser)
{
    if (!take(parser, "-"))
        return read_unsigned_operand(parser);
    int zero = add_constant(parser, 0);
    return combine(parser, SUBTRACT, zero, read_unsigned_operand(parser));
}

/* Operands, joined by signs of at least this rank. */
static int read_chain(struct parser *parser, int rank)
{
    int step = read_operand(parser);
    while (step != NO_STEP) {
        const struct sign *sign = sign_ahead(parser);
        if (!sign || sign->rank < rank)
            break;
        parser->at += strlen(sign->text);
        step = combine(parser, sign->operation, step, read_chain(parser, sign->rank + 1));
    }
    return step;
}

/* All recursion without a bound passes through here. */
static int read_expression(struct parser *parser)
{
    if (parser->depth > FORMULA_DEPTH_MAX)
        return fail(parser, "the limit is %d brackets and metrics within each other",
                    FORMULA_DEPTH_MAX);
    parser->depth++;
    int step = read_chain(parser, 1);
    if (step != NO_STEP && take(parser, "if")) {
        int condition = followed_by(parser, read_chain(parser, 1), "else");
        step = condition == NO_STEP ? NO_STEP
                                    : choose(parser, step, read_expression(parser), condition);
    }
    parser->depth--;
    return step;
}

static void mark_what_is_needed(struct formula *formula, int result)
{
    formula->steps[result].is_needed = true;
    for (int index = result; index >= 0; index--) {
        const struct formula_step *step = &formula->steps[index];
        if (!step->is_needed || step->operation <= INPUT)
            continue;
        formula->divides |= step->operation == DIVIDE;
        for (size_t operand = 0; operand < COUNT_OF(step->operands); operand++)
            formula->steps[step->operands[operand]].is_needed = true;
    }
}

static void list_inputs(struct formula *formula, const struct known_name *names)
{
    for (const struct known_name *name = names; name && !formula->fault; name = name->hh.next) {
        struct formula_step *step = &formula->steps[name->step];
        if (!name->source || !step->is_needed)
            continue;
        if (formula->input_count == FORMULA_INPUTS_MAX) {
            char *what = must_format("the limit is %d different names", FORMULA_INPUTS_MAX);
            formula->fault = formula_fault_at(name->source, name->offset, what);
            free(what);
        }
        step->input = (int)formula->input_count;
        APPEND_TO(formula->inputs, formula->input_count) = (struct formula_input){
            must_format("%s", (const char *)name->hh.key), name->source, name->offset};
    }
}

bool formula_parse(struct formula *formula, const struct formula_text *text, formula_finder *find,
                   const void *context)
{
    *formula = (struct formula){0};
    struct parser parser = {.formula = formula, .find = find, .context = context};
    int result = read_whole(&parser, text);
    if (result != NO_STEP) {
        mark_what_is_needed(formula, result);
        list_inputs(formula, parser.names);
    }
    HASH_FREE_ALL(parser.names);
    return !formula->fault;
}

void formula_release(struct formula *formula)
{
    for (size_t index = 0; index < formula->input_count; index++)
        free(formula->inputs[index].name);
    free(formula->inputs);
    free(formula->steps);
    free(formula->fault);
}
