/* formulas.c: any bytes as a metric of the user's, and as an expression of perf's tables. Each line
 * is one metric, so that they can name each other. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"
#include "tool/metrics/tables.h"

static void check(const struct definition *definition, const struct definitions *definitions)
{
    struct formula formula;
    double inputs[FORMULA_INPUTS_MAX];
    if (definition_parse(definition, definitions, &formula)) {
        assert(formula.input_count <= FORMULA_INPUTS_MAX && formula.step_count > 0);
        for (size_t i = 0; i < formula.input_count; i++) {
            assert(formula.inputs[i].offset < strlen(formula.inputs[i].source->text));
            inputs[i] = (double)i;
        }
        assert(!isinf(formula_value(&formula, inputs)));
    } else {
        assert(strstr(formula.fault, "at position"));
    }
    formula_release(&formula);
}

static void as_the_users(char *lines)
{
    struct definitions definitions = {0};
    for (char *line; (line = strsep(&lines, "\n"));)
        definitions_add_typed(&definitions, line);
    for (size_t i = 0; i < definitions.count; i++)
        check(definitions.list[i], &definitions);
    definitions_release(&definitions);
}

static void as_perfs(char *lines)
{
    struct tables tables = {.cpu_id = "0x410fd490",
                            .sysfs = "absent",
                            .events = json_object(),
                            .metrics = json_object()};
    char name[] = "a";
    for (char *line; *name <= 'z' && (line = strsep(&lines, "\n")); name[0]++)
        json_object_set_new(tables.metrics, name,
                            json_pack("{s{ss so ss}}", "cpu", "MetricName", name, "MetricExpr",
                                      json_text(line), "Unit", "cpu"));
    struct definitions definitions = {0};
    char *refusal;
    const struct definition *first =
        tables_define(&tables, json_object_get(json_object_get(tables.metrics, "a"), "cpu"),
                      &definitions, &refusal);
    assert(!first != !refusal);
    if (first)
        check(first, &definitions);
    free(refusal);
    definitions_release(&definitions);
    json_decref(tables.events);
    json_decref(tables.metrics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *copy = strdup(text);
    as_the_users(text);
    as_perfs(copy);
    free(text);
    free(copy);
    return 0;
}
