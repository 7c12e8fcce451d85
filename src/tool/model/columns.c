#include "tool/model/columns.h"

#include <ctype.h>
#include <stdlib.h>

#include "events/generic.h"
#include "tool/base/message.h"
#include "tool/base/names.h"
#include "tool/model/coverage.h"
#include "tool/model/formulas.h"

static const struct datum missing = {.kind = DATUM_MISSING};

static struct datum read_amount(const struct column *column, const struct line *line)
{
    const struct group *group = line->group;
    int amount = column->inputs[0];
    struct datum datum = {.kind = DATUM_WHOLE, .number = group_figure(group, amount)};
    if (datum.number < 0)
        return missing;
    bool is_span =
        line->amounts->list[amount].adding == ADDS_SPAN && group->start_ns && group->rows > 1;
    datum.whole = is_span ? group->end_ns - group->start_ns : group_sum(group, amount)->value;
    /* A sum of minor lines is marked only if the total is: a little unattributed time would look
     * large beside their idle threads. */
    datum.partial = group_falls_short(group, amount) &&
                    (!line->is_sum || group_falls_short(line->total, amount));
    datum.estimate = group_is_estimate(group, amount);
    return datum;
}

/* Over the threads that measured it. */
static struct datum read_statistic(const struct column *column, const struct line *line)
{
    const struct sum *sum = group_sum(line->group, column->inputs[0]);
    const char *suffix = strrchr(column->name, '.');
    if (strcmp(suffix, ".n") == 0)
        return datum_whole(sum->threads);
    if (!sum->threads)
        return missing;
    if (strcmp(suffix, ".mean") == 0)
        return datum_whole((sum->thread_sum + sum->threads / 2) / sum->threads);
    return datum_whole(strcmp(suffix, ".min") == 0 ? sum->min : sum->max);
}

struct datum column_read(const struct column *column, const struct line *line)
{
    if (column->derive)
        return column->derive(column, line);
    return datum_real(group_ratio(line->group, column->inputs[0], column->inputs[1]));
}

bool column_is_event_ratio(const struct column *column)
{
    return column->binding && column->binding->form <= METRIC_PERCENT;
}

int column_missing_input(const struct column *column, const struct group *group)
{
    if (column->binding)
        return binding_missing_input(binding_for(column, group), group);
    for (size_t index = 0; index < COUNT_OF(column->inputs); index++)
        if (column->inputs[index] != NO_AMOUNT && !group_sum(group, column->inputs[index])->rows)
            return column->inputs[index];
    return NO_AMOUNT;
}

struct figure datum_figure(struct datum datum, enum unit unit)
{
    if (datum.kind == DATUM_WHOLE || datum.kind == DATUM_REAL)
        return figure_marked(figure_in(unit, datum.number), datum.partial, datum.estimate);
    if (datum.kind == DATUM_MISSING)
        return figure_format("-");
    return figure_format("%s", datum.kind == DATUM_TEXT ? datum.text : "");
}

static int folded(char character)
{
    return character == ' ' || character == '-' ? '_' : tolower((unsigned char)character);
}

static bool is_spelled(const char *name, const char *typed, size_t length)
{
    size_t at = 0;
    while (at < length && name[at] && folded(name[at]) == folded(typed[at]))
        at++;
    return at == length && !name[at];
}

static struct column *named_exactly(const struct columns *columns, const char *name, size_t length)
{
    for (struct column *column = columns->list; column < columns->list + columns->count; column++)
        if (strncmp(column->name, name, length) == 0 && !column->name[length])
            return column;
    return NULL;
}

const struct column *columns_find(const struct columns *columns, const char *name, size_t length)
{
    const struct column *found = named_exactly(columns, name, length);
    if (found)
        return found;
    FOR_EACH_COLUMN(column, columns)
        if (is_spelled(column->name, name, length) || is_spelled(column->title, name, length) ||
            (column->brief && is_spelled(column->brief, name, length)))
            return column;
    return NULL;
}

const struct column *columns_named(const struct columns *columns, const char *name)
{
    return named_exactly(columns, name, strlen(name));
}

const struct column *columns_typed(const struct columns *columns, struct span typed)
{
    char storage[EVENT_NAME_SIZE];
    struct text spelling = TEXT_OVER(storage);
    struct generic_code code;
    struct span stem = {typed.start, MIN_OF(typed.length, strcspn(typed.start, ":"))};
    const struct column *column = columns_find(columns, typed.start, typed.length);
    if (column || !generic_find(stem, &code, &spelling))
        return column;
    text_put_bytes(&spelling, span_end(stem), typed.length - stem.length);
    return columns_named(columns, spelling.data);
}

const char *columns_keep(struct columns *columns, char *text)
{
    APPEND_TO(columns->names->items, columns->names->count) = text;
    return text;
}

static void add(struct columns *columns, struct column column, int first, int second)
{
    column.title = column.title ? column.title : column.name;
    column.inputs[0] = first;
    column.inputs[1] = second;
    APPEND_TO(columns->list, columns->count) = column;
}

static void add_recorded(struct columns *columns, const struct amounts *amounts)
{
    for (enum fixed_column label = 0; label < COLUMN_COUNT; label++) {
        const struct column_info *info = &column_table[label];
        if (info->adding == ADDS_NEVER)
            add(columns,
                (struct column){.name = info->name,
                                .unit = info->unit,
                                .scopes = info->scopes,
                                .derive = label_read,
                                .kind = COLUMN_IS_LABEL,
                                .label = label},
                NO_AMOUNT, NO_AMOUNT);
    }
    for (int index = 0; index < amounts->count; index++) {
        const struct amount *amount = &amounts->list[index];
        add(columns,
            (struct column){.name = amount->name,
                            .unit = amount->unit,
                            .scopes = amount->scopes,
                            .derive = read_amount,
                            .kind = COLUMN_IS_AMOUNT},
            index, NO_AMOUNT);
    }
}

static void add_statistics(struct columns *columns, const struct amounts *amounts)
{
    static const char *const suffixes[] = {"n", "min", "mean", "max"};
    for (int index = 0; index < amounts->count; index++) {
        const struct amount *amount = &amounts->list[index];
        for (size_t suffix = 0; suffix < COUNT_OF(suffixes) && !amount_is_raw(amounts, index);
             suffix++)
            add(columns,
                (struct column){.name = columns_keep(
                                    columns, must_format("%s.%s", amount->name, suffixes[suffix])),
                                .unit = suffix ? amount->unit : UNIT_COUNT,
                                .scopes = amount->scopes,
                                .derive = read_statistic,
                                .kind = COLUMN_IS_STATISTIC},
                index, NO_AMOUNT);
    }
}

/* An event that a user has given the same name takes the entry's place. */
static void add_entry(struct columns *columns, const struct amounts *amounts, struct column entry)
{
    struct column *known = named_exactly(columns, entry.name, strlen(entry.name));
    if (known && !entry.unit && entry.title) {
        known->title = entry.title;
        known->brief = entry.brief;
        known->help = entry.help;
    }
    if (known || !entry.unit)
        return;
    int inputs[2] = {NO_AMOUNT, NO_AMOUNT};
    entry.scopes = entry.scopes ? entry.scopes : IN_COUNTED;
    for (size_t index = 0; index < COUNT_OF(inputs) && entry.input_names[index]; index++) {
        inputs[index] = amounts_find(amounts, entry.input_names[index]);
        if (inputs[index] == NO_AMOUNT)
            return;
        entry.scopes &= amounts->list[inputs[index]].scopes;
    }
    add(columns, entry, inputs[0], inputs[1]);
}

struct columns columns_all(const struct amounts *amounts)
{
    struct columns columns = {.names = must_alloc(1, sizeof(struct names))};
    add_recorded(&columns, amounts);
    columns_add_built_in(&columns, amounts);
    for (size_t index = 0; index < column_entry_count; index++)
        add_entry(&columns, amounts, column_entries[index]);
    add_statistics(&columns, amounts);
    return columns;
}

void columns_release(struct columns *columns)
{
    if (columns->names)
        names_free(columns->names);
    free(columns->names);
    bindings_release(columns->bindings);
    free(columns->list);
}

bool column_name_is_derived(const char *name)
{
    for (size_t index = 0; index < metric_count; index++)
        if (is_spelled(metric_table[index].name, name, strcspn(name, ":")))
            return true;
    for (size_t index = 0; index < column_entry_count; index++)
        if (column_entries[index].unit &&
            is_spelled(column_entries[index].name, name, strlen(name)))
            return true;
    return false;
}
