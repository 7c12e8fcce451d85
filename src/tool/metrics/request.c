#include "tool/metrics/request.h"

#include <stdlib.h>
#include <string.h>

#include "events/metrics.h"
#include "events/portable.h"
#include "tool/base/message.h"

static void add_built_in(struct metric_request *request, const char *set, const char *members)
{
    names_add(set, &request->sets);
    for (struct span member; metric_next_name(&members, &member);)
        if (metric_named(member))
            names_add(metric_named(member)->name, &request->built_in);
}

/* A group goes on without the members that are refused. */
static bool add_from_tables(struct metric_request *request, json_t *entries)
{
    size_t index, added = 0;
    json_t *entry;
    json_array_foreach(entries, index, entry) {
        char *refusal;
        struct definition *definition =
            tables_define(request->tables, entry, &request->definitions, &refusal);
        if (definition) {
            definition->is_shown = true;
            added++;
        } else {
            complain("%s %s: %s", json_array_size(entries) > 1 ? "leaving out" : "cannot measure",
                     entry_text(entry, "MetricName"), refusal);
        }
        free(refusal);
    }
    return added > 0;
}

static void complain_of_unknown(const struct metric_request *request, const char *name)
{
    if (request->tables)
        complain("-M: there is no metric '%s', built in or in %s. 'pcshim list --tables DIR' shows "
                 "them all",
                 name, request->tables->folder);
    else
        complain("-M: there is no metric '%s'. There are ipc, ghz, topdown, flops, and others that "
                 "'pcshim list metric' shows. perf's own need --tables DIR",
                 name);
}

bool metric_request_knows(const struct metric_request *request, const char *name)
{
    return definitions_find(&request->definitions, name) || metric_named(span_of(name)) ||
           (request->tables && tables_find(request->tables->metrics, span_until(name, ".")));
}

bool metric_request_add(struct metric_request *request, const char *name)
{
    bool is_top_down = !request->tables && strcasecmp(name, "TopdownL1") == 0; /* perf's word */
    char *set_name = must_format("@%s", is_top_down ? "topdown" : name + (*name == '@'));
    const struct named_set *set = named_set_find(span_of(set_name));
    const struct built_in_metric *metric = metric_named(span_of(set_name + 1));
    const struct definition *defined = definitions_find(&request->definitions, name);
    /* Letter case tells pcshim's set flops from perf's group Flops. */
    bool is_own = (defined && defined->is_shown) || (set && strcmp(set->name, set_name) == 0);
    json_t *entries = tables_metrics_named(is_own ? NULL : request->tables, name);
    bool fine = json_array_size(entries) || defined || set || metric;
    if (!fine)
        complain_of_unknown(request, name);
    else if (json_array_size(entries))
        fine = add_from_tables(request, entries);
    else if (!defined)
        add_built_in(request, set_name, set ? set->events : metric->name);
    json_decref(entries);
    free(set_name);
    return fine;
}

/* A formula may name a metric of the tables. That one is then defined, and not shown. */
static bool check_formula(struct metric_request *request, const struct definition *definition)
{
    struct formula formula;
    bool fine = definition_parse(definition, &request->definitions, &formula);
    if (!fine)
        complain("%s", formula.fault);
    for (size_t input = 0; input < formula.input_count && fine && request->tables; input++) {
        const char *name = formula.inputs[input].name;
        json_t *entries = tables_metrics_named(request->tables, name);
        char *refusal = NULL;
        if (json_array_size(entries) == 1 && metric_request_knows(request, name))
            fine = tables_define(request->tables, json_array_get(entries, 0), &request->definitions,
                                 &refusal);
        if (!fine)
            complain("cannot measure %s: %s", name, refusal);
        free(refusal);
        json_decref(entries);
    }
    formula_release(&formula);
    return fine;
}

bool metric_request_read(struct metric_request *request, const struct metric_options *options,
                         const char *sysfs)
{
    *request = (struct metric_request){0};
    if (options->tables)
        request->tables = tables_open(options->tables, sysfs);
    bool fine = !options->tables || request->tables;
    for (size_t index = 0; index < options->formulas.count && fine; index++)
        fine = definitions_add_typed(&request->definitions, options->formulas.items[index]);
    for (size_t index = 0; index < options->formulas.count && fine; index++)
        fine = check_formula(request, request->definitions.list[index]);
    const char *cursor = options->named ? options->named : "";
    if (fine && options->named && !cursor[strspn(cursor, ", ")]) {
        complain("-M needs a metric's name, such as ipc");
        fine = false;
    }
    for (struct span item; fine && list_next(&cursor, &item.start, &item.length);) {
        char *name = must_format("%.*s", SPAN_ARGUMENTS(item));
        fine = metric_request_add(request, name);
        free(name);
    }
    return fine;
}

void metric_request_release(struct metric_request *request)
{
    definitions_release(&request->definitions);
    names_free(&request->built_in);
    names_free(&request->sets);
    tables_close(request->tables);
}
