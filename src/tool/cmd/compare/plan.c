#include "tool/cmd/compare/plan.h"

#include <stdlib.h>
#include <string.h>

#include "events/event.h"
#include "events/metrics.h"
#include "format/columns.h"
#include "tool/base/message.h"

#define DEFAULT_LIMIT 0.03

/* Few enough that no PMU has to multiplex them. */
static const char *const usual_events[] = {"instructions", "cycles", "page-faults"};

bool percent_parse(const char *text, double *fraction)
{
    char *end;
    text += strspn(text, " ");
    *fraction = strtod(text, &end) / 100;
    if (end == text || end != text + strspn(text, "+-.0123456789"))
        return false;
    end += strspn(end, " ");
    return *end == '%' && !end[1 + strspn(end + 1, " ")] && *fraction > -1 && *fraction < 1e9;
}

/* Stored reports may come from another machine, so there a name need not be known on this one. */
static struct event_set *parse_events(const char *list, const struct plan *plan)
{
    char storage[1024];
    struct text error = TEXT_OVER(storage);
    char *encoded = tables_encode(plan->metrics->tables, list);
    if (!encoded)
        return NULL;
    struct event_set *set = must_alloc(1, sizeof *set);
    int status = events_parse(set, encoded, plan->sysfs, column_name_is_taken, &error);
    free(encoded);
    if (status == 0 || (plan->from_reports && set->count))
        return set;
    complain("%s", error.data);
    free(set);
    return NULL;
}

static const char *time_named(const char *name)
{
    size_t length = strlen(name);
    if (word_is(name, length, CPU_TIME) || word_is(name, length, "cpu_ns"))
        return CPU_TIME;
    return word_is(name, length, WALL_TIME) || word_is(name, length, "wall_ns") ? WALL_TIME : NULL;
}

static struct quantity *metric_typed(struct quantities *quantities, const char *name,
                                     const struct plan *plan)
{
    const struct definition *own = definitions_find(&plan->metrics->definitions, name);
    if (!(own && own->is_shown) && !metric_request_add(plan->metrics, name))
        return NULL;
    own = definitions_find(&plan->metrics->definitions, name);
    const struct built_in_metric *built_in = metric_named(span_of(name));
    if (own)
        name = own->formula.name;
    else if (built_in)
        name = built_in->name;
    struct quantity *quantity = quantities_get(quantities, name);
    quantity->is_metric = true;
    return quantity;
}

static struct quantity *quantity_typed(struct quantities *quantities, const char *option,
                                       const char *name, const struct plan *plan)
{
    if (time_named(name))
        return quantities_get(quantities, time_named(name));
    if (quantities_find(quantities, name))
        return quantities_get(quantities, name);
    if (metric_request_knows(plan->metrics, name))
        return metric_typed(quantities, name, plan);
    struct event_set *set = parse_events(name, plan);
    struct quantity *quantity = NULL;
    if (set && set->count == 1 && !set->is_default)
        quantity = quantities_get(quantities, set->events[0].name);
    else if (set)
        complain("%s: '%s' is not one event; give each event its own limit", option, name);
    free(set);
    return quantity;
}

static bool take_limit(struct quantities *quantities, char *item, const struct plan *plan,
                       bool is_lower)
{
    const char *option = is_lower ? "--fail-below" : "--fail-above";
    char *equals = strrchr(item, '=');
    double limit;
    if (is_lower &&
        (!equals || equals == item || !percent_parse(equals + 1, &limit) || limit < 0)) {
        complain("--fail-below: '%s' is not a limit; write how far it may fall, as in ipc=3%%",
                 item);
        return false;
    }
    if (!percent_parse(equals ? equals + 1 : item, &limit) || equals == item) {
        complain(
            "--fail-above: '%s' is not a limit; write 3%%, or instructions=1%%,page-faults=10%%",
            item);
        return false;
    }
    if (!equals) {
        if (quantities->wants_default_gate) {
            complain("--fail-above: only one limit can go without an event's name");
            return false;
        }
        quantities->bare_limit = limit;
        quantities->wants_default_gate = true;
        return true;
    }
    while (equals[-1] == ' ')
        equals--;
    *equals = '\0';
    struct quantity *quantity = quantity_typed(quantities, option, item, plan);
    if (!quantity)
        return false;
    if (quantity->gated) {
        complain("%s: %s has two limits", option, quantity->name);
        return false;
    }
    quantity->named = quantity->gated = true;
    quantity->limit = limit;
    quantity->must_not_fall = is_lower;
    return true;
}

/* An event's name may hold commas and equals signs, so an item ends after its percent sign. */
static bool take_limits(struct quantities *quantities, const struct plan *plan, bool are_lower)
{
    const char *at = are_lower ? plan->lower_limits : plan->limits;
    if (!at)
        return true;
    at += strspn(at, ", ");
    bool fine;
    do {
        size_t length = strcspn(at, "%");
        length += strcspn(at + length, ",");
        char *item = must_format("%.*s", (int)length, at);
        fine = take_limit(quantities, item, plan, are_lower);
        free(item);
        at += length + strspn(at + length, ", ");
    } while (fine && *at);
    return fine;
}

bool quantities_parse(struct quantities *quantities, const struct plan *plan)
{
    *quantities = (struct quantities){.bare_limit = DEFAULT_LIMIT,
                                      .wants_default_gate = !plan->limits && !plan->lower_limits &&
                                                            plan->side_count == SIDE_COUNT};
    if (plan->events) {
        struct event_set *set = parse_events(plan->events, plan);
        if (!set)
            return false;
        for (int i = 0; i < set->count && !set->is_default; i++)
            quantities_get(quantities, set->events[i].name)->named = true;
        free(set);
    }
    size_t listed = quantities->count;
    if (!take_limits(quantities, plan, false) || !take_limits(quantities, plan, true))
        return false;
    for (size_t i = 0; i < listed && quantities->wants_default_gate; i++) {
        struct quantity *quantity = &quantities->list[i];
        if (!quantity->gated)
            quantity->limit = quantities->bare_limit;
        quantity->gated = true;
    }
    if (listed) /* the bare limit has gone to the events of -e */
        quantities->wants_default_gate = false;
    return true;
}

char *quantities_event_list(const struct quantities *quantities, const struct plan *plan,
                            bool only_named)
{
    /* The -e list goes on as typed, with its groups. */
    char *list = must_format("%s", plan->events ? plan->events : "");
    for (size_t end = strlen(list); end > 0 && strchr(", ", list[end - 1]);)
        list[--end] = '\0';
    struct event_set *typed = *list ? parse_events(list, plan) : NULL;
    for (size_t i = typed ? (size_t)typed->count : 0; i < quantities->count; i++)
        if (!time_named(quantities->list[i].name) && !quantities->list[i].is_metric)
            must_append(&list, *list ? "," : "", "%s", quantities->list[i].name);
    for (size_t i = 0; i < COUNT_OF(usual_events) && !typed && !only_named; i++)
        if (!quantities_find(quantities, usual_events[i]))
            must_append(&list, *list ? "," : "", "%s", usual_events[i]);
    free(typed);
    return list;
}
