#include "tool/model/needed_events.h"

#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/model/formulas.h"

/* A list of events, and the columns that it would give. */
struct draft {
    const struct metric_request *request;
    const char *sysfs;
    char *typed, *encoded;
    struct event_set *set;
    struct amounts amounts;
    struct columns columns;
    char fault[1024];
};

void amounts_of_events(struct amounts *amounts, const struct event_set *set)
{
    amounts_init(amounts);
    for (int i = 0; i < set->count; i++)
        amounts_add(amounts, set->events[i].name, IN_COUNTED);
}

/* On a failure, fault is empty if there has been a complaint. */
static bool extend(struct draft *draft, const char *events)
{
    if (*events)
        must_append(&draft->typed, ",", "%s", events);
    free(draft->encoded);
    draft->encoded = draft->typed ? tables_encode(draft->request->tables, draft->typed) : NULL;
    struct text fault = TEXT_OVER(draft->fault);
    memset(draft->set, 0, offsetof(struct event_set, part_storage));
    bool fine =
        !draft->typed || (draft->encoded && events_parse(draft->set, draft->encoded, draft->sysfs,
                                                         column_name_is_taken, &fault) == 0);
    columns_release(&draft->columns);
    amounts_free(&draft->amounts);
    amounts_of_events(&draft->amounts, draft->set);
    draft->columns = columns_all(&draft->amounts);
    return fine;
}

static bool add_input(struct draft *draft, const struct formula_input *input)
{
    if (columns_typed(&draft->columns, span_of(input->name)))
        return true;
    bool is_metric = metric_named(span_until(input->name, ":"));
    char *event = must_format("%s%s", is_metric ? "@" : "", input->name);
    bool fine = extend(draft, event);
    free(event);
    if (!fine && *draft->fault) {
        char *why = must_format("%s%s", draft->fault,
                                strchr(input->name, '-') ? ". A minus needs spaces around it" : "");
        char *fault = formula_fault_at(input->source, input->offset, why);
        complain("%s", fault);
        free(fault);
        free(why);
        *draft->fault = '\0';
    }
    return fine;
}

static bool add_inputs(struct draft *draft, const struct definition *definition, bool has_regions)
{
    struct formula formula;
    definition_parse(definition, &draft->request->definitions, &formula);
    bool fine = true;
    for (size_t index = 0; index < formula.input_count && fine; index++) {
        struct formula_input input = formula.inputs[index];
        const struct column *column = columns_typed(&draft->columns, span_of(input.name));
        if (has_regions && column && column->inputs[0] == AMOUNT_CPU_NS)
            input.name = "task-clock";
        fine = add_input(draft, &input);
    }
    formula_release(&formula);
    return fine;
}

static bool add_request(struct draft *draft, bool has_regions)
{
    const struct metric_request *request = draft->request;
    bool fine = true;
    for (size_t index = 0; index < request->sets.count && fine; index++)
        fine = extend(draft, request->sets.items[index]);
    for (size_t index = 0; index < request->definitions.count && fine; index++)
        if (request->definitions.list[index]->is_shown)
            fine = add_inputs(draft, request->definitions.list[index], has_regions);
    return fine;
}

static bool has_only_defaults(const struct event_set *set)
{
    for (int i = 0; i < set->count; i++)
        if (!list_has_match(DEFAULT_EVENTS, set->events[i].name))
            return false;
    return true;
}

/* Events that are linked by any chain of formulas get the first among them as their partner. */
static void tie(uint8_t partners[EVENTS_MAX], int one, int other)
{
    uint8_t a = partners[one] ? partners[one] : (uint8_t)(one + 1);
    uint8_t b = partners[other] ? partners[other] : (uint8_t)(other + 1);
    for (int i = 0; i < EVENTS_MAX; i++)
        if (i == one || i == other || partners[i] == MAX_OF(a, b))
            partners[i] = MIN_OF(a, b);
}

static void find_partners(struct needed_events *needed, const struct draft *draft)
{
    FOR_EACH_COLUMN(metric, &draft->columns) {
        int first = -1;
        for (int i = 0; i < draft->set->count && metric->is_asked; i++) {
            const struct event *event = &draft->set->events[i];
            if (!event->hardware || event->fault ||
                !metric_uses(metric, amounts_find(&draft->amounts, event->name)))
                continue;
            if (first < 0)
                first = i;
            tie(needed->partners, first, i);
        }
    }
}

bool needed_events_find(struct needed_events *needed, const struct metric_request *request,
                        const char *typed, const char *sysfs, bool has_regions)
{
    *needed = (struct needed_events){0};
    if (!request->tables && !request->sets.count && !request->definitions.count) {
        needed->list = typed ? must_format("%s", typed) : NULL;
        return true;
    }
    struct draft draft = {
        .request = request, .sysfs = sysfs, .set = must_alloc(1, sizeof *draft.set)};
    bool fine = extend(&draft, typed ? typed : "") && add_request(&draft, has_regions);
    bool keeps_defaults = fine && !typed && has_only_defaults(draft.set);
    if (keeps_defaults) {
        free(draft.typed);
        draft.typed = NULL;
        fine = extend(&draft, DEFAULT_EVENTS);
    }
    if (!fine && *draft.fault)
        complain("%s", draft.fault);
    fine = fine && columns_add_request(&draft.columns, &draft.amounts, request);
    if (fine) {
        find_partners(needed, &draft);
        needed->list = keeps_defaults ? NULL : must_format("%s", draft.encoded);
    }
    columns_release(&draft.columns);
    amounts_free(&draft.amounts);
    free(draft.set);
    free(draft.typed);
    free(draft.encoded);
    return fine;
}
