#include "format/columns.h"

#include "sys/text.h"

const struct scope_info scope_table[SCOPE_COUNT] = {
    [SCOPE_THREAD] = {"thread", ""},
    [SCOPE_UNATTRIBUTED] = {"unattributed", ""},
    [SCOPE_REGION] = {"region", ".regions.csv"},
    [SCOPE_INTERVAL] = {"interval", ".intervals.csv"},
    [SCOPE_ENERGY] = {"energy", ".energy.csv"},
};

const struct column_info column_table[COLUMN_COUNT] = {
#define X(identifier, name, scopes) {name, scopes},
    COLUMNS(X)
#undef X
};

enum column column_named(const char *name, size_t length)
{
    enum column column = 0;
    while (column < COLUMN_COUNT && !word_is(name, length, column_table[column].name))
        column++;
    return column;
}
