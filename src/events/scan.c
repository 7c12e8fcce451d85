#include "events/scan.h"

#include <limits.h>
#include <string.h>

enum { LARGEST_EXPONENT = 99 };

struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

bool is_one_of(char character, const char *choices)
{
    for (; *choices; choices++)
        if (*choices == character)
            return true;
    return false;
}

struct span span_until(const char *start, const char *stops)
{
    size_t length = 0;
    while (start[length] && !is_one_of(start[length], stops))
        length++;
    return (struct span){start, length};
}

bool span_is(struct span span, const char *expected)
{
    return strlen(expected) == span.length && after_prefix(span.start, expected);
}

bool list_has_match(const char *patterns, const char *name)
{
    for (struct span pattern; list_next(&patterns, &pattern.start, &pattern.length);)
        if (wildcard_matches(pattern.start, pattern.length, name))
            return true;
    return false;
}

bool scan_number(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    bool hexadecimal = at[0] == '0' && (at[1] == 'x' || at[1] == 'X');
    at += hexadecimal ? 2 : 0;
    if (!scan_unsigned(&at, hexadecimal ? 16 : 10, value))
        return false;
    *cursor = at;
    return true;
}

bool range_next(const char **cursor, unsigned *first, unsigned *last)
{
    const char *at = *cursor;
    uint64_t low, high;
    if (!scan_unsigned(&at, 10, &low))
        return false;
    high = low;
    if (scan_char(&at, '-') && !scan_unsigned(&at, 10, &high))
        return false;
    if (high < low || high > INT_MAX)
        return false;
    *first = (unsigned)low;
    *last = (unsigned)high;
    scan_char(&at, ',');
    *cursor = at;
    return true;
}

bool scale_parse(const char *text, struct event_scale *scale)
{
    struct event_scale read = {0};
    bool in_fraction = false;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
        } else if (read.mantissa < UINT64_C(100000000000000000)) {
            read.mantissa = read.mantissa * 10 + (uint64_t)(*text - '0');
            if (in_fraction)
                read.exponent--;
        } else if (!in_fraction) {
            read.exponent++;
        }
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        bool negative = scan_char(&text, '-');
        if (!negative)
            scan_char(&text, '+');
        uint64_t power;
        if (!scan_unsigned(&text, 10, &power) || power > LARGEST_EXPONENT)
            return false;
        read.exponent += negative ? -(int)power : (int)power;
    }
    if (*text || !read.mantissa)
        return false;
    *scale = read;
    return true;
}

uint64_t scale_apply(uint64_t count, struct event_scale scale, int power)
{
    unsigned __int128 value = (unsigned __int128)count * MAX_OF(scale.mantissa, 1);
    for (power += scale.exponent; power < 0; power++)
        value = (value + (power == -1 ? 5 : 0)) / 10;
    for (; power > 0 && value <= UINT64_MAX; power--)
        value *= 10;
    return value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}
