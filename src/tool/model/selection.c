#include "tool/model/selection.h"

#include <stdlib.h>

#include "events/generic.h"
#include "tool/base/message.h"
#include "tool/model/formulas.h"

static void push(struct columns *columns, const struct column *column)
{
    APPEND_TO(columns->list, columns->count) = *column;
}

/* Memory is recorded on one thread's row, but belongs to the whole process. */
static bool is_of_whole_processes(const struct column *column)
{
    return column->inputs[0] == AMOUNT_PEAK_RSS_BYTES || column->inputs[0] == AMOUNT_RSS_BYTES;
}

static bool suits_keys(const struct column *column, unsigned keys)
{
    if (is_of_whole_processes(column) && keys & (KEY_POOL | KEY_NAME) && !(keys & KEY_THREAD))
        return false;
    if (column->kind != COLUMN_IS_LABEL)
        return column->scopes & keys_scopes(keys);
    unsigned scopes =
        keys & KEY_INTERVAL ? IN_INTERVALS : keys_scopes(keys) & ~(unsigned)IN_INTERVALS;
    return (column->scopes & scopes) && label_is_settled(column->label, keys);
}

static void explain_refusal(const struct columns *all, unsigned keys, const char *option,
                            struct span typed)
{
    const struct column *column = columns_typed(all, typed);
    char *names = NULL;
    FOR_EACH_COLUMN(other, all)
        if (suits_keys(other, keys) && other->kind != COLUMN_IS_STATISTIC)
            must_append(&names, ", ", "%s", other->name);
    if (column)
        complain("%s: these lines have no single '%.*s'; try other keys for --by. There are: %s",
                 option, SPAN_ARGUMENTS(typed), names);
    else
        complain("%s: these reports have no column '%.*s'. There are: %s", option,
                 SPAN_ARGUMENTS(typed), names);
    free(names);
}

/* An event's name may hold commas, so an item takes in the next ones until it is a name. */
static const struct column *take_item(const struct columns *all, unsigned keys, const char *option,
                                      const char **cursor)
{
    struct span first, next;
    list_next(cursor, &first.start, &first.length);
    const struct column *column = columns_typed(all, first);
    while (!column && list_next(cursor, &next.start, &next.length) &&
           span_end(next) - first.start < EVENT_NAME_SIZE)
        column = columns_find(all, first.start, (size_t)(span_end(next) - first.start));
    if (column && suits_keys(column, keys))
        return column;
    explain_refusal(all, keys, option, first);
    return NULL;
}

static bool has_item(const char *list)
{
    return list[strspn(list, ", ")];
}

bool choice_parse(struct choice *choice, const struct amounts *amounts, unsigned keys,
                  const char *columns, const char *sort, const struct metric_request *metrics)
{
    *choice = (struct choice){.all = columns_all(amounts)};
    if (metrics && !columns_add_request(&choice->all, amounts, metrics))
        return false;
    if ((columns && !has_item(columns)) || (sort && !has_item(sort + strspn(sort, "+-")))) {
        complain("--columns and --sort need a column's name, such as cpu_ns");
        return false;
    }
    while (columns && has_item(columns)) {
        const struct column *column = take_item(&choice->all, keys, "--columns", &columns);
        if (!column)
            return false;
        if (!columns_named(&choice->chosen, column->name))
            push(&choice->chosen, column);
    }
    if (!sort)
        return true;
    const char *name = sort + strspn(sort, "+-");
    choice->sort = take_item(&choice->all, keys, "--sort", &name);
    if (!choice->sort)
        return false;
    choice->ascending = *sort == '+' || (*sort != '-' && choice->sort->unit <= UNIT_ID);
    if (has_item(name))
        complain("--sort takes one column, not '%s'", sort);
    return !has_item(name);
}

void choice_release(struct choice *choice)
{
    columns_release(&choice->chosen);
    columns_release(&choice->all);
}

static struct columns chosen_for(const struct choice *choice, unsigned keys)
{
    struct columns columns = {0};
    FOR_EACH_COLUMN(column, &choice->chosen)
        if (suits_keys(column, keys))
            push(&columns, column);
    return columns;
}

static unsigned kind_of_table(unsigned keys, bool keys_by_choice)
{
    if (keys & KEY_WAIT)
        return ON_WAITS;
    if (keys & (KEY_REGION | KEY_THREAD))
        return keys & KEY_REGION ? ON_REGIONS : ON_THREADS;
    if (keys & (KEY_POOL | KEY_NAME))
        return keys_by_choice ? ON_NAMES : ON_POOLS;
    if (keys & (KEY_RANK | KEY_PROCESS))
        return keys & KEY_RANK ? ON_RANKS : ON_PROCESSES;
    return keys & KEY_PROGRAM ? ON_PROGRAMS : ON_HOSTS;
}

static bool is_measured(const struct column *column, const struct line *total)
{
    return suits_keys(column, total->keys) &&
           column_missing_input(column, total->group) == NO_AMOUNT;
}

static void push_if_measured(struct columns *columns, const struct column *column,
                             const struct line *total, int turn)
{
    if (!is_measured(column, total))
        return;
    push(columns, column);
    columns->list[columns->count - 1].turn = turn;
}

static bool has_default_events(const struct amounts *amounts)
{
    int events = 0, defaults = 0;
    for (int amount = 0; amount < amounts->count; amount++)
        events += amounts->list[amount].is_event;
    struct span item;
    for (const char *cursor = DEFAULT_EVENTS; list_next(&cursor, &item.start, &item.length);) {
        if (amounts_find(amounts, figure_format("%.*s", SPAN_ARGUMENTS(item)).text) == NO_AMOUNT)
            return false;
        defaults++;
    }
    return events == defaults;
}

/* A metric that nobody asked for gives way, if it is only a by-product of the default events. */
static int turn_of_metric(const struct column *metric)
{
    return !metric->is_asked && metric->binding->form == METRIC_CLOCK ? LAST_TURN : 0;
}

/* An event gives way to a metric that says what matters about it, so that one block holds all.
 * The many parts of top-down and its like would only be in the way, and so would a default event
 * beside its ratio. */
static int turn_beside(const struct column *metric, const struct column *event, bool are_default)
{
    struct generic_code code;
    if (column_is_event_ratio(metric))
        return are_default ? LAST_TURN + 1 : 0;
    if (metric->binding->event_count > 2 && !generic_find_column(event->name, &code))
        return LAST_TURN + 1;
    return metric->is_asked ? LAST_TURN : 0;
}

static int turn_of_event(const struct columns *all, const struct column *event,
                         const struct line *total, bool are_default)
{
    if (are_default && strcmp(event->name, "instructions") == 0)
        return 0;
    bool has_hardware = group_sum(total->group, amounts_find(total->amounts, "instructions"))->rows;
    int turn = are_default && has_hardware ? 1 : 0;
    FOR_EACH_COLUMN(metric, all)
        if (metric_uses(metric, event->inputs[0]) && is_measured(metric, total))
            turn = MAX_OF(turn, turn_beside(metric, event, are_default));
    return turn;
}

/* Metrics come first, but a ratio of two events after its numerator. */
static void push_events(struct columns *columns, const struct columns *all,
                        const struct line *total)
{
    bool are_default = has_default_events(total->amounts);
    FOR_EACH_COLUMN(metric, all)
        if (metric->binding && metric->binding->formula.step_count &&
            !column_is_event_ratio(metric))
            push_if_measured(columns, metric, total, turn_of_metric(metric));
    FOR_EACH_COLUMN(event, all) {
        if (event->kind != COLUMN_IS_AMOUNT || !total->amounts->list[event->inputs[0]].is_event)
            continue;
        push_if_measured(columns, event, total, turn_of_event(all, event, total, are_default));
        FOR_EACH_COLUMN(ratio, all)
            if (column_is_event_ratio(ratio) && ratio->inputs[0] == event->inputs[0])
                push_if_measured(columns, ratio, total, 0);
    }
}

static bool has_entry(const char *name)
{
    for (size_t index = 0; index < column_entry_count; index++)
        if (strcmp(column_entries[index].name, name) == 0)
            return true;
    return false;
}

struct columns columns_for_people(const struct choice *choice, const struct line *total,
                                  bool keys_by_choice)
{
    struct columns columns = chosen_for(choice, total->keys);
    for (size_t index = 0; index < columns.count; index++)
        columns.list[index].turn = 0;
    if (columns.count)
        return columns;
    unsigned kind = kind_of_table(total->keys, keys_by_choice);
    for (const struct column *entry = column_entries; entry < column_entries + column_entry_count;
         entry++) {
        const struct column *column = columns_named(&choice->all, entry->name);
        bool is_spare = entry->spare_on & kind;
        if (strcmp(entry->name, EVENTS_GO_HERE) == 0)
            push_events(&columns, &choice->all, total);
        if (!column || !(entry->on & kind) || (entry->is_useful && !entry->is_useful(total)) ||
            (column->kind == COLUMN_IS_AMOUNT && column->inputs[0] >= AMOUNT_FIRST_EVENT))
            continue;
        /* A column that nobody asked for is not worth a sentence on its gaps. */
        if (!is_spare || column->inputs[0] == NO_AMOUNT || is_of_whole_processes(column) ||
            group_sum(total->group, column->inputs[0])->threads == total->group->threads)
            push_if_measured(&columns, column, total, is_spare ? entry->turn : 0);
    }
    FOR_EACH_COLUMN(column, &choice->all)
        if (column->kind == COLUMN_IS_AMOUNT && column->inputs[0] < AMOUNT_FIRST_EVENT &&
            !has_entry(column->name))
            push_if_measured(&columns, column, total, LAST_TURN);
    if (choice->sort && !columns_named(&columns, choice->sort->name) &&
        choice->sort->unit > UNIT_ID)
        push_if_measured(&columns, choice->sort, total, 0);
    return columns;
}

struct columns columns_of_lives(const struct choice *choice, const struct line *total)
{
    struct columns columns = {0};
    FOR_EACH_COLUMN(column, &choice->all) {
        bool is_a_part = column->unit == UNIT_SHARE;
        if (column->on & ON_LIVES && (!is_a_part || column_read(column, total).kind == DATUM_REAL))
            push_if_measured(&columns, column, total, 0);
    }
    return columns;
}

/* The parts of a line of csv, in their order. Events come last, as in a report, so that a thread's
 * line can be read back. */
enum part {
    PART_WHO,
    PART_THREADS,
    PART_START,
    PART_WALL,
    PART_FIXED,
    PART_HOW,
    PART_RATIO,
    PART_NOTE,
    PART_EVENT,
    PART_STATISTIC,
    PART_NONE
};

/* Whether csv and json give the minimum, mean and maximum of this amount over a line's threads. */
static bool has_statistics(const struct amounts *amounts, int amount, unsigned keys)
{
    if (keys_keep_threads(keys) || (keys & KEY_WAIT))
        return false;
    return amounts->list[amount].is_event ||
           amount == (keys & KEY_REGION ? AMOUNT_WALL_NS : AMOUNT_CPU_NS);
}

static enum part part_of(const struct column *column, const struct amounts *amounts, unsigned keys)
{
    int amount = column->inputs[0];
    if (!suits_keys(column, keys))
        return PART_NONE;
    switch (column->kind) {
    case COLUMN_IS_LABEL:
        if ((column->label >= COLUMN_WAIT && column->label <= COLUMN_SITE) ||
            (column->label == COLUMN_JOB && (keys & KEY_JOB)))
            return PART_WHO;
        if (column->label <= COLUMN_START)
            return column->label == COLUMN_START ? PART_START : PART_WHO;
        return column->label == COLUMN_NOTE ? PART_NOTE : PART_HOW;
    case COLUMN_IS_AMOUNT:
        if (amount == AMOUNT_RSS_BYTES) /* only intervals have it */
            return PART_NONE;
        if (amount == AMOUNT_WALL_NS)
            return PART_WALL;
        return amount < AMOUNT_FIRST_EVENT ? PART_FIXED : PART_EVENT;
    case COLUMN_IS_STATISTIC:
        return has_statistics(amounts, amount, keys) ? PART_STATISTIC : PART_NONE;
    default:
        if (!keys_keep_threads(keys) && strcmp(column->name, "threads") == 0)
            return PART_THREADS;
        if (keys == KEY_RUN && strcmp(column->name, "speed_up") == 0)
            return PART_RATIO;
        return column->is_ratio ? PART_RATIO : PART_NONE;
    }
}

static void push_part(struct columns *columns, const struct choice *choice,
                      const struct amounts *amounts, unsigned keys, enum part part)
{
    FOR_EACH_COLUMN(column, &choice->all)
        if (part_of(column, amounts, keys) == part)
            push(columns, column);
}

struct columns columns_for_programs(const struct choice *choice, const struct amounts *amounts,
                                    unsigned keys)
{
    struct columns columns = {0}, chosen = chosen_for(choice, keys);
    for (enum part part = 0; part < PART_NONE && !chosen.count; part++)
        push_part(&columns, choice, amounts, keys, part);
    /* Figures are of no use without whose they are, and unsafe without their note. */
    bool says_who = false;
    FOR_EACH_COLUMN(column, &chosen)
        says_who |= part_of(column, amounts, keys) == PART_WHO;
    if (chosen.count && !says_who)
        push_part(&columns, choice, amounts, keys, PART_WHO);
    FOR_EACH_COLUMN(column, &chosen)
        push(&columns, column);
    if (!columns_named(&columns, "note"))
        push_part(&columns, choice, amounts, keys, PART_NOTE);
    columns_release(&chosen);
    return columns;
}

struct sorted {
    struct group *group;
    struct datum datum; /* its text is a copy */
    size_t place;
};

static int by_datum(const void *left, const void *right, void *ascending)
{
    const struct sorted *a = left, *b = right;
    bool a_known = a->datum.kind > DATUM_MISSING, b_known = b->datum.kind > DATUM_MISSING;
    if (a_known != b_known)
        return b_known - a_known;
    int order = a->datum.text && b->datum.text ? strverscmp(a->datum.text, b->datum.text)
                                               : ORDER_OF(a->datum.number, b->datum.number);
    if (!a_known || !order)
        return ORDER_OF(a->place, b->place);
    return *(const bool *)ascending ? order : -order;
}

bool groups_sort_by_choice(struct groups groups, const struct choice *choice,
                           const struct line *total)
{
    if (!choice->sort || !suits_keys(choice->sort, total->keys))
        return false;
    struct sorted *list = must_alloc(groups.count, sizeof *list);
    struct line line = {total->amounts, total->keys, NULL, total->group, false};
    for (size_t index = 0; index < groups.count; index++) {
        line.group = groups.list[index];
        list[index] = (struct sorted){groups.list[index], column_read(choice->sort, &line), index};
        if (list[index].datum.text)
            list[index].datum.text = must_format("%s", list[index].datum.text);
    }
    qsort_r(list, groups.count, sizeof *list, by_datum, (void *)&choice->ascending);
    for (size_t index = 0; index < groups.count; index++) {
        groups.list[index] = list[index].group;
        free((char *)list[index].datum.text);
    }
    free(list);
    return true;
}
