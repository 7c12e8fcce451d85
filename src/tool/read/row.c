#include "tool/read/row.h"

#include <stdlib.h>

#include "events/generic.h"
#include "format/waits.h"
#include "tool/base/message.h"

void amounts_init(struct amounts *amounts)
{
    *amounts = (struct amounts){.list = must_resize(NULL, AMOUNTS_MAX, sizeof *amounts->list)};
    for (const struct column_info *column = column_table; column < column_table + COLUMN_COUNT;
         column++)
        if (column->adding != ADDS_NEVER)
            amounts->list[amounts->count++] =
                (struct amount){.name = must_format("%s", column->name),
                                .scopes = column->scopes,
                                .unit = column->unit,
                                .adding = column->adding};
}

void amounts_free(struct amounts *amounts)
{
    for (int amount = 0; amount < amounts->count; amount++)
        free((char *)amounts->list[amount].name);
    free(amounts->list);
}

int amounts_find(const struct amounts *amounts, const char *name)
{
    for (int amount = 0; amount < amounts->count; amount++)
        if (strcmp(amounts->list[amount].name, name) == 0)
            return amount;
    return NO_AMOUNT;
}

int amounts_find_raw(const struct amounts *amounts, int event, const char *suffix)
{
    for (int amount = AMOUNT_FIRST_EVENT; amount < amounts->count; amount++) {
        const char *rest = after_prefix(amounts->list[amount].name, amounts->list[event].name);
        if (rest && strcmp(rest, suffix) == 0)
            return amount;
    }
    return NO_AMOUNT;
}

/* Ignores modifiers such as :u, and the #2 of an event that was given twice. */
static bool is_among(const char *name, const char *choices)
{
    char *stem = must_format("%.*s", (int)strcspn(name, ":#"), name);
    bool found = list_has_match(choices, stem);
    free(stem);
    return found;
}

static enum unit unit_of_event(const char *name)
{
    if (is_among(name, "task-clock,cpu-clock,runqueue-wait"))
        return UNIT_NS;
    return is_among(name, "read-bytes,write-bytes,disk-read-bytes,disk-write-bytes") ? UNIT_BYTES
                                                                                     : UNIT_COUNT;
}

static struct amount describe_event(const char *name)
{
    struct generic_code code;
    enum unit unit = unit_of_event(name);
    bool is_software = unit == UNIT_NS || is_among(name, "sched,syscalls,raw_syscalls,mem") ||
                       (generic_find_column(name, &code) && code.type == PERF_TYPE_SOFTWARE);
    return (struct amount){.name = must_format("%s", name),
                           .unit = unit,
                           .adding = ADDS_SUM,
                           .is_event = !column_is_raw(name),
                           .needs_counter = !is_software};
}

int amounts_add(struct amounts *amounts, const char *name, unsigned scopes)
{
    int amount = amounts_find(amounts, name);
    if (amount == NO_AMOUNT && amounts->count < AMOUNTS_MAX) {
        amount = amounts->count++;
        amounts->list[amount] = describe_event(name);
    }
    if (amount != NO_AMOUNT)
        amounts->list[amount].scopes |= scopes;
    return amount;
}

char *row_wait_label(const struct loaded_row *row)
{
    const char *object = row->text[COLUMN_OBJECT];
    return must_format("%s%s%s", wait_kind_name(wait_kind_named(row->text[COLUMN_WAIT])),
                       *object ? " " : "", object);
}

struct loaded_row *row_copy(const struct loaded_row *row)
{
    size_t sizes[COLUMN_COUNT], counts_size = (size_t)row->amount_count * sizeof *row->counts;
    size_t size = sizeof *row + counts_size;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        sizes[column] = *row->text[column] ? strlen(row->text[column]) + 1 : 0;
        size += sizes[column];
    }

    struct loaded_row *copy = must_resize(NULL, size, 1);
    *copy = *row;
    copy->counts = memcpy(copy + 1, row->counts, counts_size);
    char *next = (char *)(copy + 1) + counts_size;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        copy->text[column] = sizes[column] ? memcpy(next, row->text[column], sizes[column]) : "";
        next += sizes[column];
    }
    return copy;
}
