/* scan.h: pieces of text, and numbers as event lists and sysfs spell them. */
#pragma once

#include "sys/text.h"

struct span {
    const char *start;
    size_t length;
};

/* The arguments for a %.*s. */
#define SPAN_ARGUMENTS(span) (int)(span).length, (span).start

struct span span_of(const char *string);

/* From start up to the first of the stop characters, or the end of the string. */
struct span span_until(const char *start, const char *stops);

static inline const char *span_end(struct span span)
{
    return span.start + span.length;
}

/* Makes it a string, cut to fit, and returns that. */
#define SPAN_COPY(array, span) TEXT_PRINT(array, "%.*s", SPAN_ARGUMENTS(span))

/* Exact, where word_is ignores letter case. */
bool span_is(struct span span, const char *expected);

bool is_one_of(char character, const char *choices);

/* Whether name matches one of the comma-separated patterns. */
bool list_has_match(const char *patterns, const char *name);

/* Decimal, or hexadecimal after 0x. Moves *cursor. */
bool scan_number(const char **cursor, uint64_t *value);

/* Steps through ranges such as "0-3,8,10-11": CPU lists, and the bits of a PMU's format. */
bool range_next(const char **cursor, unsigned *first, unsigned *last);

/* mantissa * 10^exponent. A mantissa of 0 means no scaling. */
struct event_scale {
    uint64_t mantissa;
    int exponent;
};

/* Reads a number such as 2.3283064365386962890625e-10, to 18 digits. */
bool scale_parse(const char *text, struct event_scale *scale);

/* count * scale * 10^power, rounded: a power of 6 turns joules into microjoules. */
uint64_t scale_apply(uint64_t count, struct event_scale scale, int power);
