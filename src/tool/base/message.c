#include "tool/base/message.h"

#include <stdlib.h>
#include <string.h>

#include "sys/text.h"

const char *command_prefix = "pcshim";
bool command_is_quiet;

static void *or_die(void *block)
{
    if (!block) {
        fprintf(stderr, "%s: out of memory\n", command_prefix);
        exit(EXIT_FAILURE);
    }
    return block;
}

void *must_alloc(size_t count, size_t size)
{
    return or_die(calloc(MAX_OF(count, 1), MAX_OF(size, 1)));
}

void *must_resize(void *block, size_t count, size_t size)
{
    size_t bytes;
    bool overflows = __builtin_mul_overflow(MAX_OF(count, 1), size, &bytes);
    return or_die(overflows ? NULL : realloc(block, MAX_OF(bytes, 1)));
}

void *must_grow(void *list, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0; /* the room is always a power of 2 */
    return is_full ? must_resize(list, 2 * count, size) : list;
}

char *must_vformat(const char *format, va_list arguments)
{
    char *string;
    return or_die(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *must_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = must_vformat(format, arguments);
    va_end(arguments);
    return string;
}

FILE *must_open_string(char **string)
{
    static size_t size;
    return or_die(open_memstream(string, &size));
}

void must_append(char **string, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *more = must_vformat(format, arguments), *before = *string;
    va_end(arguments);
    *string = must_format("%s%s%s", before ? before : "", before ? separator : "", more);
    free(before);
    free(more);
}

char *printable_copy(const char *text)
{
    size_t size = 4 * strlen(text) + 1;
    struct text copy = text_over(must_alloc(size, 1), size);
    text_put_printable(&copy, text);
    return copy.data;
}

char *escaped_copy(const char *text, const char *specials, char escape)
{
    char *copy = must_alloc(2 * strlen(text) + 1, 1);
    for (char *end = copy; *text; text++) {
        if (strchr(specials, *text))
            *end++ = escape;
        *end++ = *text;
    }
    return copy;
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = must_vformat(format, arguments), *line = printable_copy(message);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", command_prefix, line);
    free(line);
    free(message);
}
