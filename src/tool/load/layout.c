#include "tool/load/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "format/cell.h"
#include "tool/command.h"

static const char *trim(const char *name, size_t *length)
{
    static const char bom[] = "\xef\xbb\xbf", hard_space[] = "\xc2\xa0";
    for (const char *rest; (rest = after_prefix(name, bom)) || (rest = after_prefix(name, " ")) ||
                           (rest = after_prefix(name, hard_space));)
        name = rest;
    for (*length = strlen(name);; --*length) {
        if (*length >= 2 && memcmp(name + *length - 2, hard_space, 2) == 0)
            --*length;
        else if (!*length || !isspace((unsigned char)name[*length - 1]))
            return name;
    }
}

/* "Process ID" is process_id. */
static enum column column_spelled(const char *cell)
{
    size_t length;
    const char *name = trim(cell, &length);
    char plain[sizeof column_table[0].name];
    if (length >= sizeof plain)
        return COLUMN_COUNT;
    for (size_t at = 0; at < length; at++)
        plain[at] = isspace((unsigned char)name[at]) ? '_' : name[at];
    return column_named(plain, length);
}

bool layout_is_header(const struct records *records)
{
    uint64_t columns = 0;
    for (size_t field = 0; field < records->field_count; field++)
        columns |= UINT64_C(1) << column_spelled(records->fields[field]);
    uint64_t measures = COLUMN_BIT(CPU_NS) | COLUMN_BIT(WALL_NS) | COLUMN_BIT(ENERGY_UJ) |
                        COLUMN_BIT(CALLS) | COLUMN_BIT(THREAD_ID);
    return (columns & COLUMN_BIT(SCOPE)) && (columns & measures);
}

/* Names that no one would give to a column of their own: a bad cell under these is an error. */
static bool surely_an_event(const char *name)
{
    struct generic_code code;
    const char *slash = strchr(name, '/');
    return generic_find_column(name, &code) || strchr(name, ':') || after_prefix(name, "PAPI_") ||
           (slash && strchr(slash + 1, '/'));
}

static bool could_be_an_event(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at >= 0x7f)
            return false;
    return isalnum((unsigned char)*name) || *name == '_';
}

/* A generic name has one spelling, so "Page Faults" was an editor's doing. */
static void restore_spelling(char *name)
{
    char storage[EVENT_NAME_SIZE], *hyphenated = must_format("%s", name);
    struct text spelling = TEXT_OVER(storage);
    struct generic_code code;
    for (char *space = hyphenated; (space = strchr(space, ' '));)
        *space = '-';
    struct span stem = span_until(hyphenated, ":#.");
    if (generic_find(stem, &code, &spelling) && word_is(hyphenated, stem.length, spelling.data))
        memcpy(name, spelling.data, stem.length);
    free(hyphenated);
}

static unsigned scopes_with(uint64_t columns)
{
    unsigned scopes = 0;
    if (columns & COLUMN_BIT(ENERGY_UJ))
        scopes |= IN_ENERGY;
    if (columns & COLUMN_BIT(REGION))
        scopes |= IN_REGIONS;
    if ((columns & COLUMN_BIT(TICK)) && (columns & COLUMN_BIT(CPU_NS)))
        scopes |= IN_INTERVALS;
    if (!scopes || (columns & (COLUMN_BIT(END) | COLUMN_BIT(USER_NS))))
        scopes |= IN_MAIN;
    return scopes;
}

static bool name_taken(const struct file_layout *layout, size_t field)
{
    for (size_t earlier = 0; earlier < field; earlier++)
        if (strcmp(layout->slots[earlier].name, layout->slots[field].name) == 0)
            return true;
    return false;
}

void layout_clear(struct file_layout *layout)
{
    for (size_t field = 0; field < layout->field_count; field++)
        free(layout->slots[field].name);
    layout->field_count = 0;
    layout->resaved = false;
    layout->repeated_name = NULL;
}

static void disown(struct file_layout *layout, struct slot *slot)
{
    *slot->name = '\0';
    slot->metric = NO_METRIC;
    slot->undecided = false;
    layout->resaved = true;
}

static bool in_written_order(const struct file_layout *layout)
{
    for (size_t field = 1; field < layout->field_count; field++)
        if (layout->slots[field].column < layout->slots[field - 1].column)
            return false;
    return true;
}

void layout_read(struct file_layout *layout, const struct records *records)
{
    layout_clear(layout);
    uint64_t columns = 0;
    for (size_t field = 0; field < records->field_count; field++) {
        struct slot *slot = &layout->slots[layout->field_count++];
        size_t length;
        const char *name = trim(records->fields[field], &length);
        *slot = (struct slot){.column = column_spelled(name), .metric = NO_METRIC};
        if (slot->column != COLUMN_COUNT) {
            slot->name = must_format("%s", column_table[slot->column].name);
            columns |= UINT64_C(1) << slot->column;
        } else {
            slot->name = must_format("%.*s", (int)length, name);
            restore_spelling(slot->name);
            if (!could_be_an_event(slot->name))
                *slot->name = '\0';
            slot->undecided = *slot->name && !surely_an_event(slot->name);
        }
        if (slot->column == COLUMN_SCOPE)
            layout->scope_field = field;
        if (*slot->name && !slot->undecided && name_taken(layout, field))
            layout->repeated_name = slot->name;
        layout->resaved |= !*slot->name || strcmp(slot->name, records->fields[field]) != 0;
    }
    layout->scopes = scopes_with(columns);
    layout->resaved |= !in_written_order(layout);
    /* Spreadsheets and data frames put their row numbers in front. */
    if (layout->field_count > 1 && layout->scope_field == 1 && layout->slots[0].undecided)
        disown(layout, &layout->slots[0]);
}

void layout_learn(struct file_layout *layout, const struct records *records)
{
    for (size_t field = 0; field < layout->field_count; field++) {
        uint64_t value;
        if (layout->slots[field].undecided &&
            value_read_count(records->fields[field], &value) >= VALUE_NOT_A_COUNT)
            disown(layout, &layout->slots[field]);
    }
}

bool layout_bind(struct file_layout *layout, struct metrics *metrics)
{
    for (size_t field = 0; field < layout->field_count; field++) {
        struct slot *slot = &layout->slots[field];
        if (slot->column != COLUMN_COUNT) {
            slot->metric = metrics_find(metrics, slot->name);
        } else if (*slot->name) {
            slot->metric = metrics_add(metrics, slot->name);
            if (slot->metric == NO_METRIC)
                return false;
            metrics->list[slot->metric].scopes |= layout->scopes;
        }
    }
    return true;
}

enum scope layout_scope(const struct file_layout *layout, const struct records *records)
{
    if (records->field_count < layout->field_count)
        return SCOPE_COUNT;
    for (size_t field = layout->field_count; field < records->field_count; field++)
        if (*records->fields[field])
            return SCOPE_COUNT;
    const char *cell = records->fields[layout->scope_field];
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (strcmp(cell, scope_table[scope].name) == 0)
            return scope;
    size_t length;
    cell = trim(cell, &length);
    enum scope scope = 0;
    while (scope < SCOPE_COUNT && !word_is(cell, length, scope_table[scope].name))
        scope++;
    return scope;
}

void layout_prepare_row(struct loaded_row *row, int metric_count)
{
    memset(row->counts, 0, (size_t)metric_count * sizeof *row->counts);
    *row =
        (struct loaded_row){.counts = row->counts, .metric_count = metric_count, .counted_pct = -1};
    for (int column = 0; column < COLUMN_COUNT; column++)
        row->text[column] = "";
}

/* Row after row has the same notes, and matching them is slow. */
static uint32_t notes_in(const char *cell)
{
    static char last_cell[128];
    static uint32_t last_notes;
    if (strcmp(cell, last_cell) == 0)
        return last_notes;
    size_t length = strlen(cell);
    if (length >= sizeof last_cell)
        return notes_parse(cell, length);
    memcpy(last_cell, cell, length + 1);
    return last_notes = notes_parse(cell, length);
}

static enum value_state fill_fixed(struct loaded_row *row, enum column column, const char *cell)
{
    switch (column) {
    case COLUMN_RANK: {
        enum value_state state = value_read_count(cell, &row->rank);
        return state == VALUE_EMPTY ? VALUE_NOT_A_COUNT : state; /* it would pass for rank 0 */
    }
    case COLUMN_RANKS:
        return value_read_count(cell, &row->ranks);
    case COLUMN_PID:
        return value_read_count(cell, &row->pid);
    case COLUMN_PPID:
        return value_read_count(cell, &row->ppid);
    case COLUMN_TID:
        return value_read_count(cell, &row->tid);
    case COLUMN_DEPTH:
        return value_read_count(cell, &row->depth);
    case COLUMN_TICK:
        return value_read_count(cell, &row->tick);
    case COLUMN_COUNTED_PCT:
        row->counted_pct = -1;
        return value_read_percent(cell, &row->counted_pct);
    case COLUMN_NOTE:
        row->notes = notes_in(cell);
        return VALUE_OK;
    case COLUMN_SCOPE:
    case COLUMN_COUNT:
        return VALUE_OK;
    default:
        row->text[column] = cell + (*cell == '\'' && cell_starts_formula(cell[1]));
        return VALUE_OK;
    }
}

struct cell_fault layout_fill_row(struct file_layout *layout, const struct records *records,
                                  struct loaded_row *row)
{
    struct cell_fault fault = {VALUE_OK, 0, NULL};
    for (size_t field = 0; field < layout->field_count; field++) {
        struct slot *slot = &layout->slots[field];
        const char *cell = records->fields[field];
        enum value_state state = VALUE_OK;
        if (slot->metric != NO_METRIC) {
            struct loaded_count *count = &row->counts[slot->metric];
            state = value_read_count(cell, &count->value);
            count->measured = state == VALUE_OK;
            count->in_file = true;
            if (slot->undecided && state >= VALUE_NOT_A_COUNT) {
                disown(layout, slot);
                continue;
            }
            slot->undecided &= state == VALUE_EMPTY;
        } else if (slot->column != COLUMN_START) {
            state = fill_fixed(row, slot->column, cell);
        } else if (!value_read_time(cell, &row->start_ns)) {
            row->start_ns = 0;
            fault.bad_start = *cell ? cell : NULL;
        }
        if (state > VALUE_EMPTY)
            return (struct cell_fault){state, field, NULL};
    }
    return fault;
}
