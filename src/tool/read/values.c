#include "tool/read/values.h"

#include <string.h>

#include "sys/text.h"

enum { NUMBER_MAX = 64 };

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Copies a cell without the spaces around it, and with every kind of space and apostrophe inside
 * it as one plain space. */
static bool tidy(const char *cell, char *out)
{
    static const char *const spaces[] = {
        " ", "\t", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99", "\xa0"};
    size_t length = 0;
    while (*cell && length < NUMBER_MAX - 1) {
        const char *rest = NULL;
        for (size_t index = 0; !rest && index < COUNT_OF(spaces); index++)
            rest = after_prefix(cell, spaces[index]);
        if (!rest)
            out[length++] = *cell;
        else if (length && out[length - 1] != ' ')
            out[length++] = ' ';
        cell = rest ? rest : cell + 1;
    }
    if (length && out[length - 1] == ' ')
        length--;
    out[length] = '\0';
    return !*cell;
}

static bool means_empty(const char *cell)
{
    static const char *const words[] = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};
    for (size_t index = 0; index < COUNT_OF(words); index++)
        if (word_is(cell, strlen(cell), words[index]))
            return true;
    return false;
}

static enum value_state read_digits(const char *number, const char *end, uint64_t *value)
{
    *value = 0;
    for (; number < end; number++)
        if (is_digit(*number) && (__builtin_mul_overflow(*value, 10, value) ||
                                  __builtin_add_overflow(*value, *number - '0', value)))
            return VALUE_NOT_A_COUNT;
    return VALUE_OK;
}

/* Exact only if the mantissa reaches the units. */
static enum value_state read_scientific(const char *number, const char *mark, uint64_t *value)
{
    const char *point = number + strspn(number, "0123456789");
    const char *fraction = point + (*point == '.' || *point == ',');
    size_t places = strspn(fraction, "0123456789");
    uint64_t exponent;
    if (fraction + places != mark ||
        !parse_unsigned(mark + 1 + (mark[1] == '+' || mark[1] == '-'), &exponent))
        return VALUE_NOT_A_NUMBER;
    if (mark[1] == '-')
        return VALUE_NOT_A_COUNT;
    if (exponent > places)
        return VALUE_DIGITS_LOST;
    if (fraction + exponent + strspn(fraction + exponent, "0") != mark)
        return VALUE_NOT_A_COUNT;
    return read_digits(number, fraction + exponent, value);
}

/* The end of "1,234,567" or the Indian "12,34,567" at the start of number, or of its first digits
 * if they are not grouped. */
static const char *skip_grouped_digits(const char *number)
{
    size_t digits = strspn(number, "0123456789");
    const char *end = number + digits, *at = end;
    char separator = *at;
    if (digits > 3 || *number == '0' || !separator)
        return end;
    while (*at == separator) {
        digits = strspn(at + 1, "0123456789");
        if (digits != 2 && digits != 3)
            break;
        at += 1 + digits;
        if (digits == 3)
            end = at;
    }
    return end;
}

static enum value_state read_rewritten(const char *cell, uint64_t *value)
{
    char tidied[NUMBER_MAX];
    if (!tidy(cell, tidied))
        return VALUE_NOT_A_NUMBER;
    if (means_empty(tidied))
        return VALUE_EMPTY;
    const char *number = tidied + (*tidied == '+' || *tidied == '-');
    if (!is_digit(*number))
        return VALUE_NOT_A_NUMBER;
    const char *other = number + strspn(number, "0123456789., ");
    if (*other && *other != 'e' && *other != 'E')
        return VALUE_NOT_A_NUMBER;
    if (*tidied == '-')
        return VALUE_NOT_A_COUNT;
    if (*other)
        return read_scientific(number, other, value);

    const char *first_mark = number + strspn(number, "0123456789");
    const char *end = skip_grouped_digits(number);
    if (end > first_mark && *first_mark != ' ' && strcmp(first_mark + 1, "000") == 0)
        return VALUE_AMBIGUOUS;
    bool is_point = (*end == '.' || *end == ',') && (end == first_mark || *end != *first_mark);
    if (*end && (!is_point || end[1 + strspn(end + 1, "0")]))
        return VALUE_NOT_A_COUNT;
    return read_digits(number, end, value);
}

enum value_state value_read_count(const char *cell, uint64_t *value)
{
    enum { DIGITS_THAT_FIT = 19 };
    const char *at = cell;
    uint64_t number = 0;
    while (is_digit(*at))
        number = number * 10 + (uint64_t)(*at++ - '0');
    if (!*at && at - cell <= DIGITS_THAT_FIT) {
        *value = number;
        return at > cell ? VALUE_OK : VALUE_EMPTY;
    }
    enum value_state state = read_rewritten(cell, &number);
    *value = state == VALUE_OK ? number : 0;
    return state;
}

char value_thousands_mark(const char *cell, bool *is_lone)
{
    char tidied[NUMBER_MAX];
    *is_lone = false;
    if (!strpbrk(cell, ".,") || !tidy(cell, tidied) || strpbrk(tidied, "eE"))
        return 0;
    const char *number = tidied + (*tidied == '+');
    const char *mark = number + strspn(number, "0123456789"), *end = skip_grouped_digits(number);
    if (end == mark || (*mark != '.' && *mark != ','))
        return 0;
    *is_lone = end == mark + strlen(",250") && !*end;
    return *mark;
}

/* Reads the digits after a decimal mark as a number of billionths. */
static uint64_t scan_fraction(const char **cursor)
{
    uint64_t billionths = 0;
    const char *at = *cursor;
    if (*at != '.' && *at != ',')
        return 0;
    at++;
    for (uint64_t unit = NS_PER_S / 10; is_digit(*at); unit /= 10)
        billionths += unit * (uint64_t)(*at++ - '0');
    *cursor = at;
    return billionths;
}

static bool scan_percent(const char *cell, double *value)
{
    uint64_t whole;
    if (!scan_unsigned(&cell, 10, &whole))
        return false;
    *value = (double)whole + (double)scan_fraction(&cell) / 1e9;
    return !cell[strspn(cell, " %")];
}

enum value_state value_read_percent(const char *cell, double *value)
{
    char tidied[NUMBER_MAX];
    if (!*cell)
        return VALUE_EMPTY;
    if (scan_percent(cell, value))
        return VALUE_OK;
    if (!tidy(cell, tidied))
        return VALUE_NOT_A_NUMBER;
    if (means_empty(tidied))
        return VALUE_EMPTY;
    return scan_percent(tidied, value) ? VALUE_OK : VALUE_NOT_A_NUMBER;
}

/* Reads up to width digits. Returns -1 if there are none. */
static int scan_part(const char **cursor, int width)
{
    int value = is_digit(**cursor) ? 0 : -1;
    for (; width > 0 && is_digit(**cursor); width--)
        value = value * 10 + *(*cursor)++ - '0';
    return value;
}

static int scan_part_after(const char **cursor, char mark, char other_mark)
{
    if (**cursor != mark && **cursor != other_mark)
        return -1;
    ++*cursor;
    return scan_part(cursor, 2);
}

static int64_t days_since_1970(int year, int month, int day)
{
    /* With years that start in March, the leap day comes last. */
    if (month <= 2)
        year--;
    int day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

static bool scan_zone(const char *at, int *minutes)
{
    while (*at == ' ')
        at++;
    *minutes = 0;
    if (*at == '+' || *at == '-') {
        int sign = *at++ == '-' ? -1 : 1;
        int hours = scan_part(&at, 2);
        if (*at == ':')
            at++;
        int rest = scan_part(&at, 2);
        *minutes = sign * (hours * 60 + MAX_OF(rest, 0));
        return hours >= 0 && !*at;
    }
    return !*at || ((*at == 'Z' || *at == 'z') && !at[1]) || strcmp(at, "UTC") == 0;
}

bool value_read_time(const char *cell, uint64_t *unix_ns)
{
    while (*cell == ' ')
        cell++;
    int year = scan_part(&cell, 4), month = scan_part_after(&cell, '-', '/');
    int day = scan_part_after(&cell, '-', '/'), hour = scan_part_after(&cell, 'T', ' ');
    int minute = scan_part_after(&cell, ':', ':');
    int second = *cell == ':' ? scan_part_after(&cell, ':', ':') : 0, zone_minutes;
    uint64_t fraction_ns = scan_fraction(&cell);
    if (year < 1970 || year > 2500 || month < 1 || month > 12 || day < 1 || day > 31 || hour < 0 ||
        hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60 ||
        !scan_zone(cell, &zone_minutes))
        return false;
    int64_t seconds = days_since_1970(year, month, day) * 86400 +
                      (hour * 60 + minute - zone_minutes) * 60 + second;
    *unix_ns = (uint64_t)seconds * NS_PER_S + fraction_ns;
    return seconds >= 0;
}
