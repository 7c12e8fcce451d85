/* text.h: building and scanning text with no allocation, stdio or locale. */
#pragma once

#include <stdarg.h>

#include "sys/base.h"

/* Always NUL-terminated. What does not fit is dropped, and sets overflowed. */
struct text {
    char *data;
    size_t length, capacity;
    bool overflowed;
};

struct text text_over(char *storage, size_t capacity);
#define TEXT_OVER(array) text_over(array, sizeof(array))

void text_put_bytes(struct text *text, const char *bytes, size_t length);
void text_put(struct text *text, const char *string);
void text_put_char(struct text *text, char character);
void text_put_unsigned(struct text *text, uint64_t value);
void text_put_padded(struct text *text, uint64_t value, unsigned base, unsigned width);
void text_cut(struct text *text, size_t length);

/* Knows %s, %.*s, %c, %d, %u, %x (also with l, ll, z or a 0-padded width) and %%. */
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(struct text *text, const char *format, va_list arguments);

/* Like snprintf with the formats of text_format, but returns storage. */
const char *text_print(char *storage, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define TEXT_PRINT(array, ...) text_print(array, sizeof(array), __VA_ARGS__)

/* Appends string with control characters and broken UTF-8 as \xNN, so that a terminal shows it. */
void text_put_printable(struct text *text, const char *string);

/* The length of the well-formed UTF-8 character that starts a NUL-terminated string, or 0. */
size_t utf8_length(const char *string);

/* Moves *cursor past this character, if that comes next. Returns whether it did. */
static inline bool scan_char(const char **cursor, char expected)
{
    if (**cursor != expected)
        return false;
    ++*cursor;
    return true;
}

/* Reads digits at *cursor and moves it. False if there are none, or too many for 64 bits. */
bool scan_unsigned(const char **cursor, unsigned base, uint64_t *value);

/* The whole string as a decimal number. */
bool parse_unsigned(const char *string, uint64_t *value);

/* What follows prefix in string, or NULL if string does not start with it. */
const char *after_prefix(const char *string, const char *prefix);

bool ends_with(const char *string, const char *suffix);

/* What follows the first label in string, or NULL. */
const char *after_label(const char *string, const char *label);

/* The decimal number that follows the first label, and any blanks. */
bool number_after(const char *string, const char *label, uint64_t *value);

/* Whether the first length bytes of word spell expected, in any ASCII letter case. */
bool word_is(const char *word, size_t length, const char *expected);

/* Steps through a comma-separated list, leaving out spaces around items and empty items. */
bool list_next(const char **cursor, const char **item, size_t *length);

/* The position of a word in such a list, in any ASCII letter case; or -1. */
int list_position(const char *list, const char *word, size_t length);

/* Matches name against the first length bytes of a pattern with * and ?. */
bool wildcard_matches(const char *pattern, size_t length, const char *name);

/* Adds a string and its NUL to a digest, which starts as 0 (FNV-1a). */
uint64_t text_digest(uint64_t digest, const char *string);

/* What follows the last slash. */
const char *base_name(const char *path);

/* The length of what comes before that, for a "%.*s". */
int folder_length(const char *path);

/* Our own error numbers, which are passed around like an errno: see safe_open.h and growing.h. */
enum { EPLANTED = 1000, ERESERVED };

/* Like strerror for a positive errno, but async-signal-safe and always in English. */
const char *error_text(int error);
