#include "tool/model/formulas.h"

#include <math.h>
#include <stdlib.h>

#include "tool/base/message.h"
#include "tool/model/coverage.h"

/* About what a small program takes. */
#define LOADING_NS 1e6

static const struct datum missing = {.kind = DATUM_MISSING};

/* A region's row has no cpu_ns. */
static int amount_behind(const struct binding *binding, const struct column *input,
                         const struct group *group)
{
    int amount = input->kind == COLUMN_IS_AMOUNT ? input->inputs[0] : NO_AMOUNT;
    bool is_region = group->first && group->first->scope == SCOPE_REGION;
    return amount == AMOUNT_CPU_NS && is_region && binding->region_clock != NO_AMOUNT
               ? binding->region_clock
               : amount;
}

int binding_missing_input(const struct binding *binding, const struct group *group)
{
    for (size_t index = 0; index < binding->formula.input_count; index++) {
        struct column input = binding->inputs[index];
        if (input.kind == COLUMN_IS_AMOUNT)
            input.inputs[0] = amount_behind(binding, &input, group);
        int amount = column_missing_input(&input, group);
        if (amount != NO_AMOUNT)
            return amount;
    }
    return NO_AMOUNT;
}

const struct binding *binding_for(const struct column *metric, const struct group *group)
{
    if (!metric->binding->instead)
        return metric->binding;
    for (const struct binding *binding = metric->binding; binding; binding = binding->instead)
        if (binding_missing_input(binding, group) == NO_AMOUNT)
            return binding;
    return metric->binding;
}

const char *binding_lacks_in_regions(const struct binding *binding)
{
    for (size_t index = 0; index < binding->formula.input_count; index++) {
        const struct column *input = &binding->inputs[index];
        bool has_stand_in = input->kind == COLUMN_IS_AMOUNT && input->inputs[0] == AMOUNT_CPU_NS &&
                            binding->region_clock != NO_AMOUNT;
        if (!(input->scopes & IN_REGIONS) && !has_stand_in)
            return input->name;
    }
    return NULL;
}

bool metric_uses(const struct column *metric, int amount)
{
    for (const struct binding *binding = metric->binding; binding; binding = binding->instead)
        for (size_t index = 0; index < binding->event_count; index++)
            if (binding->events[index] == amount)
                return true;
    return false;
}

/* The sum of its first event that the group has, or NULL. */
static const struct sum *first_count(const struct binding *binding, const struct group *group)
{
    for (size_t index = 0; index < binding->event_count; index++)
        if (group_sum(group, binding->events[index])->rows)
            return group_sum(group, binding->events[index]);
    return NULL;
}

/* A quotient of counts from different threads means nothing. But one count may include the
 * remainder's row and another not, as long as that row has little CPU time. */
static bool counts_cover_the_same(const struct binding *binding, const struct group *group)
{
    const struct sum *first = first_count(binding, group);
    for (size_t index = 0; first && index < binding->event_count; index++) {
        const struct sum *sum = group_sum(group, binding->events[index]);
        double apart_ns = fabs((double)sum->cpu_ns - (double)first->cpu_ns);
        bool is_same = sum->rows - sum->remainders == first->rows - first->remainders &&
                       (sum->remainders == first->remainders
                            ? apart_ns == 0
                            : !is_much_cpu_time(apart_ns, (double)first->cpu_ns));
        if (sum->rows && !is_same)
            return false;
    }
    return true;
}

static struct datum read_input(const struct binding *binding, const struct column *input,
                               const struct line *line)
{
    if (input->kind != COLUMN_IS_AMOUNT)
        return column_read(input, line);
    struct column column = *input;
    const struct sum *count = first_count(binding, line->group);
    column.inputs[0] = amount_behind(binding, input, line->group);
    struct datum datum = column_read(&column, line);
    if (!count || column.inputs[0] >= AMOUNT_FIRST_EVENT)
        return datum;
    if (line->group->notes & NOTE_PAUSED) /* the events stood still, and the times went on */
        return missing;
    if (column.inputs[0] == AMOUNT_CPU_NS) /* less the rows that have no such count */
        datum.number = (double)count->cpu_ns;
    return datum;
}

/* CPU time holds the kernel's, in which cycles of user mode were not counted. */
static bool lacks_kernel_cycles(const struct group *group)
{
    const struct sum *system = group_sum(group, AMOUNT_SYSTEM_NS);
    return strcmp(group->first->text[COLUMN_MODE], "user") == 0 &&
           is_much_cpu_time((double)system->value, (double)system->cpu_ns);
}

/* A main thread's cpu_ns holds the loading of its program, which is over before counters open. */
static bool is_much_loading(const struct binding *binding, const struct group *group)
{
    bool has_task_clock = binding->event_count > 1;
    return !has_task_clock && (double)group->processes * LOADING_NS > SLIVER * group_weight(group);
}

static struct datum read_metric(const struct column *column, const struct line *line)
{
    const struct binding *binding = binding_for(column, line->group);
    double values[FORMULA_INPUTS_MAX];
    struct datum result = {.kind = DATUM_REAL};
    for (size_t index = 0; index < binding->formula.input_count; index++) {
        struct datum input = read_input(binding, &binding->inputs[index], line);
        if (input.kind != DATUM_WHOLE && input.kind != DATUM_REAL)
            return missing;
        values[index] = input.number;
        result.partial |= input.partial;
        result.estimate |= input.estimate;
    }
    result.number = binding->scale * formula_value(&binding->formula, values);
    if (!isfinite(result.number) ||
        (binding->formula.divides && !counts_cover_the_same(binding, line->group)))
        return missing;
    if (binding->form == METRIC_CLOCK && is_much_loading(binding, line->group))
        return missing;
    if (binding->form <= METRIC_PART) /* true of the threads that have the counts */
        result.partial = false;
    if (binding->form == METRIC_CLOCK)
        result.partial = lacks_kernel_cycles(line->group);
    if (binding->form == METRIC_COUNT) {
        result.kind = DATUM_WHOLE;
        result.whole = (wide_count)result.number;
    }
    return result;
}

static void note_event(struct binding *binding, const struct amounts *amounts, int amount)
{
    bool is_new = amount != NO_AMOUNT && amounts->list[amount].is_event;
    for (size_t index = 0; is_new && index < binding->event_count; index++)
        is_new = binding->events[index] != amount;
    if (is_new)
        APPEND_TO(binding->events, binding->event_count) = amount;
}

static struct binding *binding_start(struct columns *columns, const struct amounts *amounts,
                                     enum metric_form form)
{
    struct binding *binding = must_alloc(1, sizeof *binding);
    *binding = (struct binding){.form = form,
                                .scale = 1,
                                .region_clock = amounts_find(amounts, "task-clock"),
                                .older = columns->bindings};
    columns->bindings = binding;
    return binding;
}

static void bind_input(struct binding *binding, const struct amounts *amounts, size_t index,
                       const struct column *input)
{
    if (!binding->inputs)
        binding->inputs = must_alloc(binding->formula.input_count, sizeof *binding->inputs);
    binding->inputs[index] = *input;
    if (input->kind == COLUMN_IS_AMOUNT)
        note_event(binding, amounts, input->inputs[0]);
    for (const struct binding *inner = input->binding; inner; inner = inner->instead)
        for (size_t event = 0; event < inner->event_count; event++)
            note_event(binding, amounts, inner->events[event]);
}

void bindings_release(struct binding *latest)
{
    while (latest) {
        struct binding *older = latest->older;
        formula_release(&latest->formula);
        free(latest->inputs);
        free(latest->events);
        free(latest);
        latest = older;
    }
}

static struct column column_of(struct binding *binding, const char *name)
{
    static const enum unit units[] = {
        [METRIC_RATIO] = UNIT_RATIO, [METRIC_PERCENT] = UNIT_SHARE,  [METRIC_PART] = UNIT_SHARE,
        [METRIC_COUNT] = UNIT_COUNT, [METRIC_RATE] = UNIT_RATIO,     [METRIC_CLOCK] = UNIT_RATIO,
        [METRIC_OWN] = UNIT_RATIO,   [METRIC_OWN_SHARE] = UNIT_SHARE};
    return (struct column){
        .name = name,
        .title = name,
        .unit = units[binding->form],
        .scopes = IN_COUNTED,
        .derive = read_metric,
        .is_ratio = true,
        .binding = binding,
        .inputs = {binding->event_count ? binding->events[0] : NO_AMOUNT, NO_AMOUNT}};
}

static const struct column *built_in_input(const struct columns *columns, struct span name,
                                           const char *modifiers)
{
    modifiers = metric_name_is_time(name) ? "" : modifiers;
    FOR_EACH_COLUMN(column, columns) {
        const char *own = *column->name == *name.start ? modifiers_after(name, column->name) : NULL;
        if (own && strcmp(own, modifiers) == 0)
            return column;
    }
    return NULL;
}

static bool has_inputs(const struct columns *columns, const char *formula, const char *modifiers)
{
    for (struct span name; metric_next_name(&formula, &name);)
        if (!built_in_input(columns, name, modifiers))
            return false;
    return true;
}

/* Left out if an event has its name. If a metric has, this formula becomes that one's fallback. */
static void add_built_in(struct columns *columns, const struct amounts *amounts,
                         const struct built_in_metric *metric, const char *modifiers)
{
    const char *name = columns_keep(columns, must_format("%s%s", metric->name, modifiers));
    const struct column *twin = columns_named(columns, name);
    if (twin && !twin->binding)
        return;
    struct binding *binding = binding_start(columns, amounts, metric->form);
    formula_parse(&binding->formula, &(struct formula_text){name, metric->formula, 0}, NULL, NULL);
    for (size_t index = 0; index < binding->formula.input_count; index++)
        bind_input(
            binding, amounts, index,
            built_in_input(columns, span_of(binding->formula.inputs[index].name), modifiers));
    if (twin) {
        struct binding *last = twin->binding;
        while (last->instead)
            last = last->instead;
        last->instead = binding;
        return;
    }
    struct column column = column_of(binding, name);
    column.title = columns_keep(columns, must_format("%s%s", metric->title, modifiers));
    column.help = metric->formula;
    APPEND_TO(columns->list, columns->count) = column;
}

void columns_add_built_in(struct columns *columns, const struct amounts *amounts)
{
    for (const struct built_in_metric *metric = metric_table; metric < metric_table + metric_count;
         metric++) {
        struct span first;
        metric_next_name(&(const char *){metric->formula}, &first);
        for (size_t index = 0, count = columns->count; index < count; index++) {
            const char *name = columns->list[index].name;
            const char *modifiers = *name == *first.start ? modifiers_after(first, name) : NULL;
            /* A clock runs in every mode, so cycles:u tells no frequency. */
            if (modifiers && !(*modifiers && metric->form == METRIC_CLOCK) &&
                has_inputs(columns, metric->formula, modifiers))
                add_built_in(columns, amounts, metric, modifiers);
        }
    }
}

static bool may_be_a_difference(const struct columns *columns, const char *name)
{
    const char *hyphen = strchr(name, '-');
    while (hyphen && !columns_typed(columns, (struct span){name, (size_t)(hyphen - name)}))
        hyphen = strchr(hyphen + 1, '-');
    return hyphen;
}

static char *why_no_input(const struct columns *columns, const char *name)
{
    if (columns_typed(columns, span_of(name)))
        return must_format("%s holds no figures", name);
    if (may_be_a_difference(columns, name))
        return must_format("there is no column '%s'. A minus needs spaces around it", name);
    char *figures = NULL;
    FOR_EACH_COLUMN(column, columns)
        if (column->kind == COLUMN_IS_AMOUNT && column->scopes & IN_COUNTED)
            must_append(&figures, ", ", "%s", column->name);
    char *why = must_format("there is no column '%s'. These were recorded: %s", name, figures);
    free(figures);
    return why;
}

/* Returns what is wrong, to be freed; or NULL. */
static char *bind_definition(struct binding *binding, const struct columns *columns,
                             const struct amounts *amounts)
{
    if (binding->formula.fault)
        return must_format("%s", binding->formula.fault);
    for (size_t index = 0; index < binding->formula.input_count; index++) {
        const struct formula_input *input = &binding->formula.inputs[index];
        const struct column *column = columns_typed(columns, span_of(input->name));
        if (column && column->unit > UNIT_ID && column->kind != COLUMN_IS_LABEL) {
            bind_input(binding, amounts, index, column);
            continue;
        }
        char *why = why_no_input(columns, input->name);
        char *fault = formula_fault_at(input->source, input->offset, why);
        free(why);
        return fault;
    }
    return NULL;
}

/* It takes the place of a built-in metric of its name. Returns what is wrong, or NULL. */
static char *add_definition(struct columns *columns, const struct amounts *amounts,
                            const struct definition *definition,
                            const struct definitions *definitions)
{
    const char *name = definition->formula.name;
    const struct column *twin = columns_named(columns, name);
    if (twin && !twin->binding)
        return must_format("metric %s: the report has such a column; choose another name", name);
    struct binding *binding =
        binding_start(columns, amounts, definition->is_share ? METRIC_OWN_SHARE : METRIC_OWN);
    binding->scale = definition->scale;
    definition_parse(definition, definitions, &binding->formula);
    char *fault = bind_definition(binding, columns, amounts);
    if (fault)
        return fault;
    struct column column = column_of(binding, name);
    column.is_asked = true;
    column.help = definition->help;
    if (definition->unit)
        column.title = columns_keep(columns, must_format("%s (%s)", name, definition->unit));
    if (twin)
        columns->list[twin - columns->list] = column;
    else
        APPEND_TO(columns->list, columns->count) = column;
    return NULL;
}

/* One whose events the reports lack gets an empty column: a formula with no steps has no value. */
static void mark_as_asked(struct columns *columns, const struct amounts *amounts, const char *name)
{
    bool is_there = false;
    for (struct column *column = columns->list; column < columns->list + columns->count; column++)
        if (modifiers_after(span_of(name), column->name))
            is_there = column->is_asked = true;
    if (is_there)
        return;
    const struct built_in_metric *metric = metric_named(span_of(name));
    struct column column = column_of(binding_start(columns, amounts, metric->form), metric->name);
    column.title = metric->title;
    column.is_asked = true;
    APPEND_TO(columns->list, columns->count) = column;
}

bool columns_add_request(struct columns *columns, const struct amounts *amounts,
                         const struct metric_request *request)
{
    const struct definitions *definitions = &request->definitions;
    for (size_t index = 0; index < request->built_in.count; index++)
        mark_as_asked(columns, amounts, request->built_in.items[index]);
    for (size_t index = 0; index < definitions->count; index++) {
        const struct definition *definition = definitions->list[index];
        char *fault =
            definition->is_shown ? add_definition(columns, amounts, definition, definitions) : NULL;
        if (fault)
            complain("%s%s", definition->is_saved ? "warning: leaving out the saved " : "", fault);
        free(fault);
        if (fault && !definition->is_saved)
            return false;
    }
    return true;
}
