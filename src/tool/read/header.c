#include "tool/read/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "format/cell.h"
#include "tool/base/message.h"

#define HARD_SPACE "\xc2\xa0"

/* Without the spaces and byte order marks that editors put around it. */
static const char *trim(const char *name, size_t *length)
{
    for (;;) {
        if (*name == ' ')
            name++;
        else if (after_prefix(name, HARD_SPACE))
            name += strlen(HARD_SPACE);
        else if (after_prefix(name, BYTE_ORDER_MARK))
            name += strlen(BYTE_ORDER_MARK);
        else
            break;
    }
    size_t end = strlen(name);
    for (;;) {
        if (end >= strlen(HARD_SPACE) && after_prefix(name + end - strlen(HARD_SPACE), HARD_SPACE))
            end -= strlen(HARD_SPACE);
        else if (end && isspace((unsigned char)name[end - 1]))
            end--;
        else
            break;
    }
    *length = end;
    return name;
}

#define COLUMN_BIT(identifier) (UINT64_C(1) << COLUMN_##identifier)
_Static_assert(COLUMN_COUNT < 64, "a bit for each");

/* "Process ID" is process_id. */
static enum fixed_column column_spelled(const char *cell)
{
    size_t length;
    const char *name = trim(cell, &length);
    char plain[sizeof column_table[0].name];
    if (length >= sizeof plain)
        return COLUMN_COUNT;
    for (size_t at = 0; at < length; at++)
        plain[at] = isspace((unsigned char)name[at]) ? '_' : name[at];
    return fixed_column_named(plain, length);
}

bool header_is_header(const struct records *records)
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
    for (char *space = strchr(hyphenated, ' '); space; space = strchr(space, ' '))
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
    if (columns & COLUMN_BIT(WAIT_NS))
        scopes |= columns & COLUMN_BIT(STACK) ? IN_STACKS : IN_WAITS;
    if (!scopes || (columns & (COLUMN_BIT(END) | COLUMN_BIT(USER_NS))))
        scopes |= IN_MAIN;
    return scopes;
}

static bool name_taken(const struct header *header, size_t field)
{
    for (size_t earlier = 0; earlier < field; earlier++)
        if (strcmp(header->slots[earlier].name, header->slots[field].name) == 0)
            return true;
    return false;
}

void header_clear(struct header *header)
{
    for (size_t field = 0; field < header->field_count; field++)
        free(header->slots[field].name);
    free(header->slots);
    free(header->ambiguous_names);
    *header = (struct header){0};
}

/* From here on the column is ignored, as one that someone added. */
static void disown(struct header *header, struct slot *slot)
{
    *slot->name = '\0';
    slot->amount = NO_AMOUNT;
    slot->is_unknown = slot->undecided = false;
    header->resaved = true;
}

static bool in_written_order(const struct header *header)
{
    for (size_t field = 1; field < header->field_count; field++)
        if (header->slots[field].column < header->slots[field - 1].column)
            return false;
    return true;
}

void header_read(struct header *header, const struct records *records,
                 bool (*is_derived)(const char *name))
{
    header_clear(header);
    header->slots = must_alloc(records->field_count, sizeof *header->slots);
    uint64_t columns = 0;
    for (size_t field = 0; field < records->field_count; field++) {
        struct slot *slot = &header->slots[header->field_count++];
        size_t length;
        const char *name = trim(records->fields[field], &length);
        *slot = (struct slot){.column = column_spelled(name), .amount = NO_AMOUNT};
        if (slot->column != COLUMN_COUNT) {
            slot->name = must_format("%s", column_table[slot->column].name);
            columns |= UINT64_C(1) << slot->column;
        } else {
            slot->name = must_format("%.*s", (int)length, name);
            restore_spelling(slot->name);
            if (!could_be_an_event(slot->name))
                *slot->name = '\0';
            slot->is_unknown = slot->undecided = *slot->name && !surely_an_event(slot->name);
        }
        if (slot->column == COLUMN_SCOPE)
            header->scope_field = field;
        if (*slot->name && !slot->undecided && name_taken(header, field))
            header->repeated_name = slot->name;
        header->resaved |= !*slot->name || strcmp(slot->name, records->fields[field]) != 0;
    }
    header->scopes = scopes_with(columns);
    /* In any other file, "samples" or "site" is an event or a column of someone's own. */
    for (struct slot *slot = header->slots; slot < header->slots + header->field_count; slot++) {
        if (column_is_of_waits(slot->column) && !(header->scopes & IN_SAMPLED)) {
            must_append(&slot->name, "", "#2");
            slot->column = COLUMN_COUNT;
            slot->is_unknown = slot->undecided = true;
        }
    }
    header->resaved |= !in_written_order(header);
    /* Events follow the note, so one that a user has named ipc is not taken for the ratio. */
    if (is_derived && (columns & COLUMN_BIT(NOTE)))
        for (struct slot *slot = header->slots; slot->column != COLUMN_NOTE; slot++)
            if (slot->column == COLUMN_COUNT && *slot->name && is_derived(slot->name))
                disown(header, slot);
    /* Spreadsheets and data frames put their row numbers in front. */
    if (header->field_count > 1 && header->scope_field == 1 && header->slots[0].undecided)
        disown(header, &header->slots[0]);
}

void header_learn(struct header *header, const struct records *records)
{
    for (size_t field = 0; field < header->field_count; field++) {
        struct slot *slot = &header->slots[field];
        bool may_hold_counts = slot->column == COLUMN_COUNT
                                   ? *slot->name != '\0'
                                   : column_table[slot->column].adding != ADDS_NEVER;
        if (!may_hold_counts)
            continue;
        uint64_t value;
        bool is_lone;
        char mark = value_thousands_mark(records->fields[field], &is_lone);
        if (slot->is_unknown &&
            value_read_count(records->fields[field], &value) >= VALUE_NOT_A_COUNT)
            disown(header, slot);
        else if (mark && !slot->is_unknown)
            header->thousands = mark;
        else if (mark && is_lone)
            slot->lone_mark = mark;
        else if (mark)
            slot->thousands = mark;
    }
}

/* In a column that may be someone's own, 1.250 is 1250 only if the file writes thousands so. */
static bool may_part_decimals(const struct header *header, const struct slot *slot, char lone_mark)
{
    return lone_mark && lone_mark != header->thousands && lone_mark != slot->thousands;
}

bool header_bind(struct header *header, struct amounts *amounts)
{
    for (struct slot *slot = header->slots; slot < header->slots + header->field_count; slot++) {
        if (slot->is_unknown && may_part_decimals(header, slot, slot->lone_mark)) {
            must_append(&header->ambiguous_names, ", ", "%s", slot->name);
            disown(header, slot);
        } else if (slot->column != COLUMN_COUNT) {
            slot->amount = amounts_find(amounts, slot->name);
        } else if (*slot->name) {
            slot->amount = amounts_add(amounts, slot->name, header->scopes);
            if (slot->amount == NO_AMOUNT)
                return false;
        }
    }
    return true;
}

enum scope header_scope(const struct header *header, const struct records *records)
{
    if (records->field_count < header->field_count)
        return SCOPE_COUNT;
    for (size_t field = header->field_count; field < records->field_count; field++)
        if (*records->fields[field])
            return SCOPE_COUNT;
    const char *cell = records->fields[header->scope_field];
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

void header_prepare_row(struct loaded_row *row, const struct amounts *amounts)
{
    memset(row->counts, 0, (size_t)amounts->count * sizeof *row->counts);
    *row = (struct loaded_row){.counts = row->counts,
                               .amounts = amounts,
                               .amount_count = amounts->count,
                               .counted_pct = -1};
    for (int column = 0; column < COLUMN_COUNT; column++)
        row->text[column] = "";
    row->number[COLUMN_LAST_CPU] = NO_NUMBER;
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
    last_notes = notes_parse(cell, length);
    return last_notes;
}

static enum value_state fill_fixed(struct loaded_row *row, enum fixed_column column,
                                   const char *cell)
{
    switch (column) {
    case COLUMN_RANK: {
        enum value_state state = value_read_count(cell, &row->number[COLUMN_RANK]);
        return state == VALUE_EMPTY ? VALUE_NOT_A_COUNT : state; /* it would pass for rank 0 */
    }
    case COLUMN_LAST_CPU: {
        enum value_state state = value_read_count(cell, &row->number[column]);
        if (state != VALUE_OK)
            row->number[column] = NO_NUMBER;
        return state;
    }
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
        if (column_table[column].unit == UNIT_ID)
            return value_read_count(cell, &row->number[column]);
        bool is_guarded = *cell == '\'' && cell_starts_formula(cell[1]);
        row->text[column] = is_guarded ? cell + 1 : cell;
        return VALUE_OK;
    }
}

static enum value_state fill_count(struct header *header, struct slot *slot, const char *cell,
                                   struct loaded_count *count)
{
    enum value_state state = value_read_count(cell, &count->value);
    if (slot->is_unknown) {
        bool is_lone;
        char mark = value_thousands_mark(cell, &is_lone);
        if (is_lone && may_part_decimals(header, slot, mark))
            state = VALUE_AMBIGUOUS;
        if (slot->undecided && state >= VALUE_NOT_A_COUNT) {
            disown(header, slot);
            state = VALUE_EMPTY;
        }
        slot->undecided &= state == VALUE_EMPTY;
    }
    count->measured = state == VALUE_OK;
    count->in_file = true;
    return state;
}

struct cell_fault header_fill_row(struct header *header, const struct records *records,
                                  struct loaded_row *row)
{
    struct cell_fault fault = {VALUE_OK, 0, NULL};
    for (size_t field = 0; field < header->field_count; field++) {
        struct slot *slot = &header->slots[field];
        const char *cell = records->fields[field];
        enum value_state state = VALUE_OK;
        if (slot->amount != NO_AMOUNT) {
            state = fill_count(header, slot, cell, &row->counts[slot->amount]);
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
