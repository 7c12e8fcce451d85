/* table_events.c: from an event of perf's tables to the terms that sysfs knows how to encode. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "events/syntax.h"
#include "tool/base/figure.h"
#include "tool/base/message.h"
#include "tool/metrics/tables.h"

/* NAME:MODIFIERS, or PMU/NAME,TERMS/MODIFIERS. */
struct typed_event {
    struct figure pmu; /* empty if none was typed */
    struct span name, terms;
    const char *modifiers;
};

static struct typed_event take_apart(const char *text)
{
    struct span head = span_until(text, ":/");
    const char *closing = *span_end(head) == '/' ? closing_slash(span_end(head)) : NULL;
    if (!closing)
        return (struct typed_event){
            .name = head, .terms = span_of(""), .modifiers = span_end(head)};
    struct span name = span_until(span_end(head) + 1, ",/");
    return (struct typed_event){figure_format("%.*s", SPAN_ARGUMENTS(head)),
                                name,
                                {span_end(name), (size_t)(closing - span_end(name))},
                                closing + 1};
}

/* Of a list, such as "0xB7, 0xBB", the first will do. */
static uint64_t number_in(json_t *entry, const char *key)
{
    json_t *value = json_object_get(entry, key);
    return json_is_integer(value) ? (uint64_t)json_integer_value(value)
                                  : strtoull(entry_text(entry, key), NULL, 0);
}

static void add_term(char **terms, const char *name, uint64_t value)
{
    if (value)
        must_append(terms, ",", "%s=%#" PRIx64, name, value);
}

/* Intel's tables give its fixed counters no code that a general counter would take. */
static uint64_t code_of_fixed_counter(const char *name)
{
    static const struct {
        const char *name;
        uint64_t code;
    } fixed[] = {{"inst_retired.any", 0xc0},
                 {"cpu_clk_unhalted.thread", 0x3c},
                 {"cpu_clk_unhalted.thread_any", 0x3c},
                 {"cpu_clk_unhalted.core", 0x3c},
                 {"cpu_clk_unhalted.ref", 0x300}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcasecmp(name, fixed[i].name) == 0)
            return fixed[i].code;
    return 0;
}

static const char *term_of_register(uint64_t index)
{
    enum { MSR_LOAD_LATENCY = 0x3f6, MSR_FRONTEND = 0x3f7 };
    if (index == MSR_LOAD_LATENCY)
        return "ldlat";
    return index == MSR_FRONTEND ? "frontend" : "offcore_rsp";
}

static char *terms_of(json_t *entry)
{
    uint64_t fixed = code_of_fixed_counter(entry_text(entry, "EventName"));
    uint64_t event = number_in(entry, "EventCode") | number_in(entry, "ExtSel") << 8;
    char *terms = number_in(entry, "ConfigCode")
                      ? must_format("config=%#" PRIx64, number_in(entry, "ConfigCode"))
                      : must_format("event=%#" PRIx64, fixed ? fixed & 0xff : event);
    add_term(&terms, "umask", fixed ? fixed >> 8 : number_in(entry, "UMask"));
    add_term(&terms, "cmask", number_in(entry, "CounterMask"));
    add_term(&terms, "edge", number_in(entry, "EdgeDetect"));
    add_term(&terms, "inv", number_in(entry, "Invert"));
    add_term(&terms, "eq", number_in(entry, "Equal"));
    add_term(&terms, "any", number_in(entry, "AnyThread"));
    if (number_in(entry, "MSRIndex"))
        add_term(&terms, term_of_register(number_in(entry, "MSRIndex")),
                 number_in(entry, "MSRValue"));
    return terms;
}

static bool is_for(const struct typed_event *typed, const char *pmu)
{
    return !*typed->pmu.text || strcmp(typed->pmu.text, pmu) == 0 ||
           (strcmp(typed->pmu.text, "cpu") == 0 && pmu_is_of_cores(pmu));
}

/* The name's entries by PMU, as far as the user meant them and a thread can count them. */
static json_t *entries_meant(const struct tables *tables, const struct typed_event *typed)
{
    struct generic_code code;
    json_t *meant = json_object(), *entry;
    json_t *all =
        generic_find(typed->name, &code, NULL) ? NULL : tables_find(tables->events, typed->name);
    const char *pmu;
    json_object_foreach(all, pmu, entry) {
        if (pmu_is_of_cores(pmu) && is_for(typed, pmu))
            json_object_set(meant, pmu, entry);
    }
    return meant;
}

static json_t *first_of(json_t *object)
{
    return json_object_iter_value(json_object_iter(object));
}

/* The PMU of a socket that the tables give this name to, or NULL. */
static const char *socket_pmu_of(const struct tables *tables, const struct typed_event *typed)
{
    json_t *all = tables_find(tables->events, typed->name), *entry;
    const char *pmu, *found = NULL;
    json_object_foreach(all, pmu, entry) {
        if (pmu_is_of_cores(pmu))
            return NULL;
        found = pmu;
    }
    return found;
}

bool tables_count_for_socket(const struct tables *tables, const char *event)
{
    struct typed_event typed = take_apart(event);
    return socket_pmu_of(tables, &typed);
}

char *tables_refusal(const struct tables *tables, const char *event)
{
    struct typed_event typed = take_apart(event);
    const char *pmu = *typed.pmu.text ? typed.pmu.text : socket_pmu_of(tables, &typed);
    if (*event == '#')
        return must_format("%s, a figure of the whole machine", event);
    if (pmu && !pmu_is_of_cores(pmu) && strcmp(pmu, "msr") != 0)
        return must_format("%s, which the PMU %s counts for a whole core or socket", event, pmu);
    if (strchr(typed.modifiers, 'R'))
        return must_format("%s, a latency that only samples tell", event);
    json_t *meant = entries_meant(tables, &typed);
    bool counts_sibling = number_in(first_of(meant), "AnyThread");
    json_decref(meant);
    return counts_sibling ? must_format("%s, which counts the core's other thread too", event)
                          : NULL;
}

static bool is_same_on_every_core(const struct tables *tables, json_t *meant)
{
    if (json_object_get(meant, "cpu"))
        return true;
    char *first = terms_of(first_of(meant));
    bool is_same = json_object_size(meant) == (size_t)tables->cores.count;
    const char *pmu;
    json_t *entry;
    json_object_foreach(meant, pmu, entry) {
        char *terms = terms_of(entry);
        is_same &= strcmp(terms, first) == 0;
        free(terms);
    }
    free(first);
    return is_same;
}

static void put_event(FILE *out, const char *pmu, json_t *entry, const struct typed_event *typed,
                      const char *column, struct span group_modifiers)
{
    char *terms = terms_of(entry);
    fprintf(out, "%s/%s,name='%s%.*s'%.*s/%s", pmu, terms, column, SPAN_ARGUMENTS(group_modifiers),
            SPAN_ARGUMENTS(typed->terms), typed->modifiers);
    free(terms);
}

/* Where the core types differ, each gets a column, as in perf. */
static void put_for_each_type(FILE *out, json_t *meant, const struct typed_event *typed,
                              struct span group_modifiers)
{
    const char *pmu, *separator = "";
    json_t *entry;
    json_object_foreach(meant, pmu, entry) {
        char *column = must_format("%s/%.*s%.*s/%s", pmu, SPAN_ARGUMENTS(typed->name),
                                   SPAN_ARGUMENTS(typed->terms),
                                   typed->modifiers + (*typed->modifiers == ':'));
        fputs(separator, out);
        put_event(out, pmu, entry, typed, column, group_modifiers);
        separator = ",";
        free(column);
    }
}

/* False after a complaint. */
static bool put_item(const struct tables *tables, FILE *out, const struct list_item *item)
{
    char *text = must_format("%.*s", SPAN_ARGUMENTS(item->text));
    struct typed_event typed = take_apart(text);
    const char *socket_pmu = *typed.pmu.text ? NULL : socket_pmu_of(tables, &typed);
    json_t *meant = entries_meant(tables, &typed);
    /* Arm's tables are those of CPU 0, and say nothing of other core types. */
    bool is_mixed_arm = tables->cores.count > 1 && json_object_get(meant, "cpu");
    if (socket_pmu)
        complain("cannot count %s: its PMU, %s, counts a whole socket, not a thread. "
                 "Use 'perf stat -a'",
                 text, socket_pmu);
    else if (!json_object_size(meant))
        fputs(text, out);
    else if (is_same_on_every_core(tables, meant))
        put_event(out, is_mixed_arm ? tables->cores.pmus[0].name : "cpu", first_of(meant), &typed,
                  text, item->group_modifiers);
    else
        put_for_each_type(out, meant, &typed, item->group_modifiers);
    json_decref(meant);
    free(text);
    return !socket_pmu;
}

/* What lies between the events stays, and so does a list's fault, for the parser to report. */
char *tables_encode(const struct tables *tables, const char *list)
{
    if (!tables)
        return must_format("%s", list);
    char *encoded;
    FILE *out = must_open_string(&encoded);
    const char *copied = list;
    bool fine = true;
    struct list_item item;
    for (struct list_reader reader = {.at = list}; fine && list_read(&reader, &item);) {
        fwrite(copied, 1, (size_t)(item.text.start - copied), out);
        fine = put_item(tables, out, &item);
        copied = span_end(item.text);
    }
    fputs(copied, out);
    fclose(out);
    if (!fine)
        free(encoded);
    return fine ? encoded : NULL;
}
