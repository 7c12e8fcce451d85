#include "format/columns.h"

#include <string.h>

#include "sys/text.h"

const struct scope_info scope_table[SCOPE_COUNT] = {
    [SCOPE_THREAD] = {"thread", ""},
    [SCOPE_UNATTRIBUTED] = {"unattributed", ""},
    [SCOPE_REGION] = {"region", ".regions.csv"},
    [SCOPE_INTERVAL] = {"interval", ".intervals.csv"},
    [SCOPE_ENERGY] = {"energy", ".energy.csv"},
    [SCOPE_WAIT] = {"wait", ".waits.csv"},
    [SCOPE_STACK] = {"stack", ".stacks.csv"},
};

const struct column_info column_table[COLUMN_COUNT] = {
#define LABEL(identifier, name, scopes, unit, owner) {name, scopes, unit, ADDS_NEVER, owner},
#define AMOUNT(identifier, name, scopes, unit, adding) {name, scopes, unit, adding, OF_ROW},
    COLUMNS(LABEL, AMOUNT)
#undef LABEL
#undef AMOUNT
};

enum fixed_column fixed_column_named(const char *name, size_t length)
{
    enum fixed_column column = 0;
    while (column < COLUMN_COUNT && !word_is(name, length, column_table[column].name))
        column++;
    return column;
}

bool column_is_raw(const char *name)
{
    return ends_with(name, RAW_VALUE_SUFFIX) || ends_with(name, RAW_ENABLED_SUFFIX) ||
           ends_with(name, RAW_RUNNING_SUFFIX);
}

bool column_name_is_taken(const char *name)
{
    enum fixed_column column = fixed_column_named(name, strlen(name));
    return (column != COLUMN_COUNT && !column_is_of_waits(column)) || column_is_raw(name);
}
