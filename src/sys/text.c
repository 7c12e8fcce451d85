#include "sys/text.h"

#include <errno.h>
#include <string.h>

struct text text_over(char *storage, size_t capacity)
{
    storage[0] = '\0';
    return (struct text){.data = storage, .capacity = capacity};
}

void text_put_bytes(struct text *text, const char *bytes, size_t length)
{
    size_t room = text->capacity - 1 - text->length;
    if (length > room) {
        length = room;
        text->overflowed = true;
    }
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_put(struct text *text, const char *string)
{
    text_put_bytes(text, string, strlen(string));
}

void text_put_char(struct text *text, char character)
{
    if (text->length + 1 >= text->capacity) {
        text->overflowed = true;
        return;
    }
    text->data[text->length++] = character;
    text->data[text->length] = '\0';
}

void text_put_unsigned(struct text *text, uint64_t value)
{
    text_put_padded(text, value, 10, 1);
}

void text_put_padded(struct text *text, uint64_t value, unsigned base, unsigned width)
{
    char digits[24];
    size_t at = sizeof digits;
    do {
        /* Constant divisors let the compiler avoid a division a digit. */
        digits[--at] = "0123456789abcdef"[base == 16 ? value % 16 : value % 10];
        value = base == 16 ? value / 16 : value / 10;
    } while (at > 0 && (value || sizeof digits - at < width));
    text_put_bytes(text, digits + at, sizeof digits - at);
}

void text_cut(struct text *text, size_t length)
{
    text->length = MIN_OF(length, text->length);
    text->data[text->length] = '\0';
    text->overflowed = false;
}

static void put_signed(struct text *text, long value, unsigned width)
{
    if (value < 0)
        text_put_char(text, '-');
    text_put_padded(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, width);
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            text_put_char(text, *at);
            continue;
        }
        uint64_t width = 1;
        size_t precision = SIZE_MAX;
        bool wide = false;
        scan_unsigned(&at, 10, &width);
        if (at[0] == '.' && at[1] == '*') {
            precision = (size_t)va_arg(arguments, int);
            at += 2;
        }
        for (; *at == 'l' || *at == 'z'; at++)
            wide = true;
        if (*at == 's') {
            const char *string = va_arg(arguments, const char *);
            size_t length = 0;
            while (length < precision && string[length])
                length++;
            text_put_bytes(text, string, length);
        } else if (*at == 'c') {
            text_put_char(text, (char)va_arg(arguments, int));
        } else if (*at == 'd') {
            put_signed(text, wide ? va_arg(arguments, long) : va_arg(arguments, int),
                       (unsigned)width);
        } else if (*at == 'u' || *at == 'x') {
            uint64_t value = wide ? va_arg(arguments, unsigned long) : va_arg(arguments, unsigned);
            text_put_padded(text, value, *at == 'x' ? 16 : 10, (unsigned)width);
        } else {
            return;
        }
    }
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

const char *text_print(char *storage, size_t capacity, const char *format, ...)
{
    struct text text = text_over(storage, capacity);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    return storage;
}

size_t utf8_length(const char *string)
{
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned low = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void text_put_printable(struct text *text, const char *string)
{
    while (*string) {
        unsigned char first = (unsigned char)string[0];
        size_t length = utf8_length(string);
        bool c1_control = length == 2 && first == 0xc2 && (unsigned char)string[1] < 0xa0;
        if (length == 0 || first < 0x20 || first == 0x7f || c1_control) {
            text_format(text, "\\x%02x", first);
            length = 1;
        } else {
            text_put_bytes(text, string, length);
        }
        string += length;
    }
}

static char lower(char character)
{
    return character >= 'A' && character <= 'Z' ? (char)(character + 'a' - 'A') : character;
}

static unsigned digit_value(char character)
{
    character = lower(character);
    if (character >= '0' && character <= '9')
        return (unsigned)(character - '0');
    return character >= 'a' && character <= 'f' ? (unsigned)(character - 'a' + 10) : 16;
}

bool scan_unsigned(const char **cursor, unsigned base, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t sum = 0;
    for (; digit_value(*at) < base; at++)
        if (__builtin_mul_overflow(sum, base, &sum) ||
            __builtin_add_overflow(sum, digit_value(*at), &sum))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *value = sum;
    return true;
}

bool parse_unsigned(const char *string, uint64_t *value)
{
    return scan_unsigned(&string, 10, value) && *string == '\0';
}

const char *after_prefix(const char *string, const char *prefix)
{
    for (; *prefix; string++, prefix++)
        if (*string != *prefix)
            return NULL;
    return string;
}

const char *after_label(const char *string, const char *label)
{
    for (; *string; string++) {
        const char *rest = after_prefix(string, label);
        if (rest)
            return rest;
    }
    return NULL;
}

bool number_after(const char *string, const char *label, uint64_t *value)
{
    const char *number = after_label(string, label);
    while (number && (*number == ' ' || *number == '\t'))
        number++;
    return number && scan_unsigned(&number, 10, value);
}

bool word_is(const char *word, size_t length, const char *expected)
{
    for (size_t i = 0; i < length; i++)
        if (!expected[i] || lower(word[i]) != lower(expected[i]))
            return false;
    return expected[length] == '\0';
}

bool list_next(const char **cursor, const char **item, size_t *length)
{
    const char *start = *cursor;
    while (*start == ',' || *start == ' ' || *start == '\t')
        start++;
    const char *end = start;
    while (*end && *end != ',')
        end++;
    *cursor = end;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *item = start;
    *length = (size_t)(end - start);
    return end > start;
}

int list_position(const char *list, const char *word, size_t length)
{
    const char *item;
    size_t item_length;
    for (int position = 0; list_next(&list, &item, &item_length); position++) {
        size_t same = 0;
        while (same < length && same < item_length && lower(word[same]) == lower(item[same]))
            same++;
        if (same == length && same == item_length)
            return position;
    }
    return -1;
}

bool wildcard_matches(const char *pattern, size_t length, const char *name)
{
    size_t at = 0, after_star = 0;
    const char *retry = NULL;
    while (*name) {
        if (at < length && pattern[at] == '*') {
            after_star = ++at;
            retry = name;
        } else if (at < length && (pattern[at] == '?' || pattern[at] == *name)) {
            at++;
            name++;
        } else if (retry) {
            at = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (at < length && pattern[at] == '*')
        at++;
    return at == length;
}

uint64_t text_digest(uint64_t digest, const char *string)
{
    digest = digest ? digest : UINT64_C(0xcbf29ce484222325);
    do
        digest = (digest ^ (unsigned char)*string) * UINT64_C(0x100000001b3);
    while (*string++);
    return digest;
}

bool ends_with(const char *string, const char *suffix)
{
    return strcmp(string + growth(strlen(suffix), strlen(string)), suffix) == 0;
}

const char *base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

int folder_length(const char *path)
{
    return (int)(base_name(path) - path);
}

const char *error_text(int error)
{
    switch (error) {
    case EACCES:
        return "permission denied";
    case EAGAIN:
        return "it would block";
    case EBADF:
        return "its descriptor was closed";
    case EBUSY:
        return "it is busy";
    case EDQUOT:
        return "disk quota exceeded";
    case EEXIST:
        return "the name is taken";
    case EFBIG:
        return "file size limit reached";
    case EINVAL:
        return "invalid argument";
    case EIO:
        return "input/output error";
    case EISDIR:
        return "it is a folder";
    case ELOOP:
        return "too many symbolic links";
    case EMFILE:
    case ENFILE:
        return "no descriptors left";
    case ENAMETOOLONG:
        return "the name is too long";
    case ENODEV:
    case ENXIO:
        return "no such device, or no reader";
    case ENOENT:
        return "no such file or folder";
    case ENOMEM:
        return "out of memory";
    case ENOSPC:
        return "no space left on device";
    case ENOSYS:
    case EOPNOTSUPP:
        return "not supported";
    case ENOTDIR:
        return "part of the path is not a folder";
    case EPERM:
        return "operation not permitted";
    case EPIPE:
        return "broken pipe";
    case EPLANTED:
        return "its path has a link that another user may have planted. Name the real place";
    case ERESERVED:
        return "its disk is nearly full";
    case EROFS:
        return "read-only file system";
    case ESRCH:
        return "no such process";
    default:
        return "unexpected system error";
    }
}
