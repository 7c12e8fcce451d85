/* values.h: numbers and times in cells, as the shim writes them or a spreadsheet rewrites them. */
#pragma once

#include "sys/base.h"

enum value_state {
    VALUE_OK,
    VALUE_EMPTY,
    VALUE_DIGITS_LOST, /* 1.23E+11 */
    VALUE_AMBIGUOUS,   /* 1.000: one, or a thousand */
    VALUE_NOT_A_COUNT, /* a number, but negative, fractional or past 64 bits */
    VALUE_NOT_A_NUMBER,
};

/* Takes 1234567, 1,234,567, 1.234.567, 1 234 567, 1234567.0 and 1.234567E+06. */
enum value_state value_read_count(const char *cell, uint64_t *value);

/* A count's thousands separator, if that is a point or a comma; or 0. is_lone says that it may as
 * well be a decimal mark, as in 1.250. */
char value_thousands_mark(const char *cell, bool *is_lone);

/* Takes 99.5, 99,5 and 99.5%. */
enum value_state value_read_percent(const char *cell, double *value);

/* Takes 2026-01-31T09:15:02.123456Z, also with a space for the T, slashes, fewer digits, or an
 * offset from UTC. A time with no zone is UTC. */
bool value_read_time(const char *cell, uint64_t *unix_ns);
