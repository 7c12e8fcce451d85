/* message.h: lines on stderr, and memory and strings that end the program if they cannot be had. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "sys/base.h"

/* What messages start with: "pcshim", or "pcrun". */
extern const char *command_prefix;
extern bool command_is_quiet;

/* One line on stderr. Control characters in the arguments are escaped. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define complain_unless_quiet(...) (command_is_quiet ? (void)0 : complain(__VA_ARGS__))

/* A count of 0 gives room for one. */
void *must_alloc(size_t count, size_t size); /* zeroed */
void *must_resize(void *block, size_t count, size_t size);

/* Gives a list of count items room for one more, and evaluates to that item. */
#define APPEND_TO(list, count) \
    (*((list) = must_grow(list, count, sizeof *(list)), &(list)[(count)++]))
void *must_grow(void *list, size_t count, size_t size);

/* These return strings to be freed. */
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *must_vformat(const char *format, va_list arguments);
char *printable_copy(const char *text); /* control characters and broken UTF-8 become \xNN */
char *escaped_copy(const char *text, const char *specials, char escape);

/* A stream into memory. Closing it leaves a string to be freed. */
FILE *must_open_string(char **string);

/* Adds the separator and the text to a string from must_format; to NULL, only the text. */
void must_append(char **string, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
