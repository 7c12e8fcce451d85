#include "format/cell.h"

bool cell_starts_formula(char first)
{
    return first == '=' || first == '+' || first == '-' || first == '@' || first == '\t' ||
           first == '\r';
}

void cell_put_text(struct text *out, const char *string)
{
    bool quoted = false, ascii = true;
    const char *end = string;
    for (; *end; end++) {
        quoted |= *end == ',' || *end == '"' || *end == '\n' || *end == '\r';
        ascii &= (unsigned char)*end < 0x80;
    }
    if (quoted)
        text_put_char(out, '"');
    if (cell_starts_formula(*string))
        text_put_char(out, '\'');
    if (ascii && !quoted) {
        text_put_bytes(out, string, (size_t)(end - string));
        return;
    }
    while (*string) {
        size_t length = utf8_length(string);
        if (*string == '"')
            text_put_char(out, '"');
        if (length)
            text_put_bytes(out, string, length);
        else
            text_put(out, "\xef\xbf\xbd");
        string += length ? length : 1;
    }
    if (quoted)
        text_put_char(out, '"');
}

static bool is_leap(unsigned year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static unsigned days_before_year(unsigned year)
{
    enum { LEAP_DAYS_BEFORE_1970 = 477 };
    unsigned past = year - 1;
    return (year - 1970) * 365 + past / 4 - past / 100 + past / 400 - LEAP_DAYS_BEFORE_1970;
}

static unsigned days_in_month(unsigned year, unsigned month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return month == 2 && is_leap(year) ? 29 : days[month - 1];
}

/* gmtime_r would take libc's time zone lock, and read the host's TZ. */
void cell_put_time(struct text *out, uint64_t unix_ns)
{
    unsigned day = (unsigned)(unix_ns / NS_PER_S / 86400);
    unsigned second = (unsigned)(unix_ns / NS_PER_S % 86400);
    unsigned year = 1970 + day / 366, month = 1;
    while (days_before_year(year + 1) <= day)
        year++;
    for (day -= days_before_year(year); day >= days_in_month(year, month); month++)
        day -= days_in_month(year, month);
    text_format(out, "%u-%02u-%02uT%02u:%02u:%02u.%06uZ", year, month, day + 1, second / 3600,
                second / 60 % 60, second % 60, (unsigned)(unix_ns % NS_PER_S / NS_PER_US));
}
