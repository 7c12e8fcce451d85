/* table_metrics.c: from a metric of perf's tables to a formula. The two languages have one grammar,
 * so this goes word by word: names get quotes, and what perf asks of the machine becomes a number.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sys/file.h"
#include "tool/base/message.h"
#include "tool/metrics/tables.h"

struct translation {
    const struct tables *tables;
    const char *pmu; /* that the metric is for */
    const char *at;
    FILE *out;
    json_t *named; /* the entries of the metrics that it names are added */
};

char *entry_metric_name(json_t *entry)
{
    const char *pmu = entry_text(entry, "Unit");
    bool is_of_a_type = after_prefix(pmu, "cpu_");
    return must_format("%s%s%s", entry_text(entry, "MetricName"), is_of_a_type ? "." : "",
                       is_of_a_type ? pmu : "");
}

static bool is_in_group(json_t *entry, const char *group)
{
    for (const char *at = entry_text(entry, "MetricGroup"); *at; at += strspn(at, ";")) {
        struct span item = span_until(at, ";");
        if (word_is(item.start, item.length, group))
            return true;
        at = span_end(item);
    }
    return false;
}

json_t *tables_metrics_named(const struct tables *tables, const char *name)
{
    json_t *found = json_array(), *by_pmu, *entry;
    const char *key, *pmu;
    for (int as_group = 0; tables && as_group <= 1 && !json_array_size(found); as_group++)
        json_object_foreach(tables->metrics, key, by_pmu) {
            json_object_foreach(by_pmu, pmu, entry) {
                char *column = entry_metric_name(entry);
                bool is_named = strcasecmp(key, name) == 0 || strcasecmp(column, name) == 0;
                if (as_group ? is_in_group(entry, name) : is_named)
                    json_array_append(found, entry);
                free(column);
            }
        }
    return found;
}

/* perf writes cpu/a-b,cmask=1/ as cpu@a\-b\,cmask\=1@. Returns the former, in small letters up to
 * the modifiers. */
static char *take_word(struct translation *translation)
{
    char *word;
    FILE *out = must_open_string(&word);
    int slashes = 0;
    bool in_modifiers = false;
    const char *at = translation->at;
    for (; isalnum((unsigned char)*at) || is_one_of(*at, "_.:@#\\"); at++) {
        if (*at == '\\' && at[1])
            at++;
        slashes += *at == '@';
        in_modifiers |= *at == ':' || slashes == 2;
        if (*at == '@')
            fputc('/', out);
        else
            fputc(in_modifiers ? *at : tolower((unsigned char)*at), out);
    }
    translation->at = at;
    fclose(out);
    return word;
}

static long number_in_sysfs(const struct tables *tables, const char *file)
{
    char *path = must_format("%s/%s", tables->sysfs, file);
    long number = 0;
    file_read_integer(path, &number);
    free(path);
    return number;
}

/* Negative for a figure that says nothing of a thread, or that is unknown. */
static long value_of_literal(const struct tables *tables, const char *name)
{
    char slots[32] = "";
    if (strcmp(name, "#smt_on") == 0)
        return number_in_sysfs(tables, "devices/system/cpu/smt/active");
    if (strcmp(name, "#core_wide") == 0) /* whether all of a core's threads are counted */
        return !value_of_literal(tables, "#smt_on");
    if (strcmp(name, "#has_pmem") == 0) {
        char *path = must_format("%s/firmware/acpi/tables/NFIT", tables->sysfs);
        bool has_it = file_exists(path);
        free(path);
        return has_it;
    }
    if (strcmp(name, "#slots") == 0 && tables->cores.count)
        pmu_read(tables->cores.pmus, slots, sizeof slots, "caps/slots");
    return strtol(slots, NULL, 0) > 0 ? strtol(slots, NULL, 0) : -1;
}

static bool has_event(const struct tables *tables, const char *event)
{
    const char *slash = strchr(event, '/');
    struct span name = span_until(slash ? slash + 1 : event, ",/:");
    struct pmu_event listed;
    return tables_find(tables->events, name) ||
           (tables->cores.count && pmu_event_read(tables->cores.pmus, name, &listed) == 0);
}

/* has_event(NAME) and its like. */
static void put_answer(struct translation *translation, const char *question)
{
    translation->at += strspn(translation->at, " (");
    char *argument = take_word(translation);
    translation->at += strspn(translation->at, " ");
    if (*translation->at == ')')
        translation->at++;
    if (strcmp(question, "has_event") == 0)
        fprintf(translation->out, "%d", has_event(translation->tables, argument));
    else if (strcmp(question, "strcmp_cpuid_str") == 0)
        fprintf(translation->out, "%d", tables_suit(translation->tables, argument));
    else
        fputs("\"#source_count\"", translation->out);
    free(argument);
}

/* On a hybrid CPU a metric's events are those of its core type. */
static void put_event(struct translation *translation, const char *event)
{
    struct span name = span_until(event, ":");
    bool is_hybrid = translation->tables->cores.count > 1;
    json_t *by_pmu = tables_find(translation->tables->events, name);
    bool is_on_core = !strchr(event, '/') && (!by_pmu || json_object_get(by_pmu, translation->pmu));
    if (!is_hybrid && after_prefix(event, "cpu_core/"))
        fprintf(translation->out, "\"cpu%s\"", strchr(event, '/'));
    else if (is_on_core && after_prefix(translation->pmu, "cpu_"))
        fprintf(translation->out, "\"%s/%.*s/%s\"", translation->pmu, SPAN_ARGUMENTS(name),
                span_end(name) + (*span_end(name) == ':'));
    else
        fprintf(translation->out, "\"%s\"", event);
}

static void put_metric(struct translation *translation, json_t *entry)
{
    char *name = entry_metric_name(entry);
    fprintf(translation->out, "\"%s\"", name);
    json_array_append(translation->named, entry);
    free(name);
}

static void put_word(struct translation *translation)
{
    char *word = take_word(translation);
    json_t *metrics = tables_find(translation->tables->metrics, span_of(word));
    json_t *metric = json_object_get(metrics, translation->pmu);
    metric = metric ? metric : json_object_get(metrics, "cpu");
    long literal = *word == '#' ? value_of_literal(translation->tables, word) : -1;
    if (list_has_match("if,else,min,max,d_ratio", word))
        fputs(word, translation->out);
    else if (list_has_match("has_event,strcmp_cpuid_str,source_count", word))
        put_answer(translation, word);
    else if (literal >= 0)
        fprintf(translation->out, "%ld", literal);
    else if (*word == '#')
        fprintf(translation->out, "\"%s\"", word);
    else if (strcmp(word, "duration_time") == 0)
        fputs("(wall_ns / 1e9)", translation->out);
    else if (strcmp(word, "tsc") == 0)
        fputs("\"msr/tsc/\"", translation->out);
    else if (metric && !tables_find(translation->tables->events, span_of(word)))
        put_metric(translation, metric);
    else
        put_event(translation, word);
    free(word);
}

static void put_sign(FILE *out, char sign)
{
    if (sign == '|')
        fputs(" or ", out);
    else if (sign == '^')
        fputs(" xor ", out);
    else if (sign == '&')
        fputs(" and ", out);
    else
        fputc(sign, out);
}

static char *translate(const struct tables *tables, json_t *entry, json_t *named)
{
    char *formula, *end;
    struct translation translation = {tables, entry_text(entry, "Unit"),
                                      entry_text(entry, "MetricExpr"), must_open_string(&formula),
                                      named};
    while (*translation.at) {
        char next = *translation.at;
        if (isalpha((unsigned char)next) || is_one_of(next, "_#\\")) {
            put_word(&translation);
        } else if (isdigit((unsigned char)next)) { /* whole, so that the e of 1e9 is not a name */
            (void)strtod(translation.at, &end);
            fwrite(translation.at, 1, (size_t)(end - translation.at), translation.out);
            translation.at = end;
        } else {
            put_sign(translation.out, next);
            translation.at++;
        }
    }
    fclose(translation.out);
    return formula;
}

/* ScaleUnit is a factor and a unit, as in 100% or 1e-6MB. A share stays a fraction. */
static void take_scale(struct definition *definition, const char *scale_and_unit)
{
    char *unit;
    double scale = strtod(scale_and_unit, &unit);
    definition->is_share = *unit == '%' || after_prefix(unit, "percent");
    definition->scale = unit == scale_and_unit || !isfinite(scale) ? 1 : scale;
    if (definition->is_share)
        definition->scale /= 100;
    definition->unit = *unit && !definition->is_share ? unit : NULL;
}

/* False past the limit on definitions. */
static bool define_with_those_named(const struct tables *tables, json_t *first,
                                    struct definitions *definitions)
{
    json_t *entries = json_pack("[O]", first), *entry;
    size_t index;
    bool fine = true;
    json_array_foreach(entries, index, entry) {
        char *name = entry_metric_name(entry);
        if (fine && !definitions_find(definitions, name)) {
            char *formula = translate(tables, entry, entries);
            struct definition definition = {.formula = {name, formula, 0},
                                            .help = entry_text(entry, "BriefDescription")};
            take_scale(&definition, entry_text(entry, "ScaleUnit"));
            fine = definitions_add(definitions, definition);
            free(formula);
        }
        free(name);
    }
    json_decref(entries);
    return fine;
}

static char *refusal_of(const struct tables *tables, const struct formula *formula)
{
    char *refusal = formula->fault ? must_format("%s", formula->fault) : NULL;
    for (size_t input = 0; input < formula->input_count && !refusal; input++) {
        char *needed = tables_refusal(tables, formula->inputs[input].name);
        if (needed)
            refusal = must_format("one thread cannot count it: it needs %s", needed);
        free(needed);
    }
    return refusal;
}

struct definition *tables_define(const struct tables *tables, json_t *entry,
                                 struct definitions *definitions, char **refusal)
{
    if (!define_with_those_named(tables, entry, definitions)) {
        *refusal = must_format("there are too many metrics");
        return NULL;
    }
    char *name = entry_metric_name(entry);
    struct definition *definition = definitions_find(definitions, name);
    struct formula formula;
    definition_parse(definition, definitions, &formula);
    *refusal = refusal_of(tables, &formula);
    formula_release(&formula);
    free(name);
    return *refusal ? NULL : definition;
}
