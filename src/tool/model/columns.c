#include "tool/model/columns.h"

#include <ctype.h>
#include <stdlib.h>

#include "events/ratios.h"
#include "tool/base/message.h"
#include "tool/base/names.h"
#include "tool/model/coverage.h"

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
    /* A sliver of unattributed time is none the larger for being folded in with idle threads. */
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
    wide_count value = sum->threads;
    if (strcmp(suffix, ".n") != 0) {
        if (!sum->threads)
            return missing;
        value = strcmp(suffix, ".min") == 0   ? sum->min
                : strcmp(suffix, ".max") == 0 ? sum->max
                                              : (sum->thread_sum + sum->threads / 2) / sum->threads;
    }
    return (struct datum){.kind = DATUM_WHOLE, .number = (double)value, .whole = value};
}

static struct datum read_ratio(const struct column *column, const struct line *line)
{
    const int *inputs = column_inputs(column, line->group);
    double ratio = group_ratio(line->group, inputs[0], inputs[1]);
    if (ratio < 0)
        return missing;
    return (struct datum){.kind = DATUM_REAL,
                          .number = column->scale * ratio,
                          .estimate = group_is_estimate(line->group, inputs[0]) ||
                                      group_is_estimate(line->group, inputs[1])};
}

struct datum column_read(const struct column *column, const struct line *line)
{
    return column->derive ? column->derive(column, line) : read_ratio(column, line);
}

static int first_missing(const int inputs[2], const struct group *group)
{
    for (size_t index = 0; index < 2; index++)
        if (inputs[index] != NO_AMOUNT && !group_sum(group, inputs[index])->rows)
            return inputs[index];
    return NO_AMOUNT;
}

const int *column_inputs(const struct column *column, const struct group *group)
{
    bool has_others = column->other_inputs[0] != NO_AMOUNT;
    return has_others && first_missing(column->inputs, group) != NO_AMOUNT ? column->other_inputs
                                                                           : column->inputs;
}

int column_missing_input(const struct column *column, const struct group *group)
{
    return first_missing(column_inputs(column, group), group);
}

struct figure datum_figure(struct datum datum, enum unit unit)
{
    if (datum.kind == DATUM_WHOLE || datum.kind == DATUM_REAL)
        return figure_marked(figure_in(unit, datum.number), datum.partial, datum.estimate);
    return figure_format("%s", datum.kind == DATUM_TEXT      ? datum.text
                               : datum.kind == DATUM_MISSING ? "-"
                                                             : "");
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
    for (const struct column *column = columns->list;
         !found && column < columns->list + columns->count; column++)
        if (is_spelled(column->name, name, length) || is_spelled(column->title, name, length) ||
            (column->brief && is_spelled(column->brief, name, length)))
            found = column;
    return found;
}

const struct column *columns_named(const struct columns *columns, const char *name)
{
    return named_exactly(columns, name, strlen(name));
}

/* Takes the name, and keeps it for as long as the list. */
static const char *keep(struct columns *columns, char *name)
{
    APPEND_TO(columns->names->items, columns->names->count) = name;
    return name;
}

static struct column *add(struct columns *columns, struct column column, int first, int second)
{
    column.title = column.title ? column.title : column.name;
    column.scale = column.scale > 0 ? column.scale : 1;
    column.inputs[0] = first;
    column.inputs[1] = second;
    column.other_inputs[0] = column.other_inputs[1] = NO_AMOUNT;
    APPEND_TO(columns->list, columns->count) = column;
    return &columns->list[columns->count - 1];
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
                (struct column){
                    .name = keep(columns, must_format("%s.%s", amount->name, suffixes[suffix])),
                    .unit = suffix ? amount->unit : UNIT_COUNT,
                    .scopes = amount->scopes,
                    .derive = read_statistic,
                    .kind = COLUMN_IS_STATISTIC},
                index, NO_AMOUNT);
    }
}

/* "branch miss" of two events with :u is branch_miss:u. */
static char *ratio_name(const char *title, const char *modifiers)
{
    char *name = must_format("%s%s", title, modifiers);
    for (size_t at = 0; title[at]; at++)
        name[at] = (char)folded(title[at]);
    return name;
}

static void add_ratio(struct columns *columns, const struct amounts *amounts,
                      const struct ratio *ratio, int above, int below)
{
    const char *modifiers = amounts->list[above].name + strlen(ratio->numerator);
    const char *name = keep(columns, ratio_name(ratio->title, modifiers));
    struct column *twin = named_exactly(columns, name, strlen(name));
    if (twin && twin->is_ratio) {
        twin->other_inputs[0] = above;
        twin->other_inputs[1] = below;
    } else if (!twin) {
        add(columns,
            (struct column){
                .name = name,
                .title = keep(columns, must_format("%s%s", ratio->title, modifiers)),
                .help =
                    keep(columns, must_format("%s / %s%s", amounts->list[above].name,
                                              amounts->list[below].name,
                                              ratio->form == RATIO_PER_THOUSAND ? " x 1000" : "")),
                .unit = ratio->form == RATIO_PERCENT ? UNIT_SHARE : UNIT_RATIO,
                .scopes = amounts->list[above].scopes,
                .is_ratio = true,
                .scale = ratio->form == RATIO_PER_THOUSAND ? 1000 : 1},
            above, below);
    }
}

static void add_ratios(struct columns *columns, const struct amounts *amounts)
{
    for (const struct ratio *ratio = ratio_table; ratio < ratio_table + ratio_count; ratio++)
        for (int above = AMOUNT_FIRST_EVENT; above < amounts->count; above++)
            for (int below = AMOUNT_FIRST_EVENT;
                 after_prefix(amounts->list[above].name, ratio->numerator) &&
                 below < amounts->count;
                 below++)
                if (amounts->list[above].is_event &&
                    ratio_joins(ratio, amounts->list[above].name, amounts->list[below].name))
                    add_ratio(columns, amounts, ratio, above, below);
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
    add_ratios(&columns, amounts);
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
    free(columns->list);
}

bool column_name_is_derived(const char *name)
{
    size_t length = strcspn(name, ":");
    for (const struct ratio *ratio = ratio_table; ratio < ratio_table + ratio_count; ratio++)
        if (is_spelled(ratio->title, name, length))
            return true;
    for (size_t index = 0; index < column_entry_count; index++)
        if (column_entries[index].unit &&
            is_spelled(column_entries[index].name, name, strlen(name)))
            return true;
    return false;
}
