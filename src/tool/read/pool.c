#include "tool/read/pool.h"

#include <string.h>

enum { KERNEL_NAME_MAX = 15 };

bool thread_is_unnamed(const char *name, const char *program)
{
    return strncmp(name, program, KERNEL_NAME_MAX) == 0;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_letter(char character)
{
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

/* Digits end the name, stand alone, or follow a word that is too long to be a label like C2. */
static bool is_serial(const char *name, size_t start, size_t end)
{
    if (!name[end])
        return true;
    size_t letters = 0;
    while (letters < start && is_letter(name[start - letters - 1]))
        letters++;
    return !is_letter(name[end]) && (letters == 0 || letters > 3);
}

void pool_name(const char *name, const char *program, char pool[POOL_NAME_SIZE])
{
    size_t length = strnlen(name, POOL_NAME_SIZE - 1);
    memcpy(pool, name, length);
    pool[length] = '\0';
    if (thread_is_unnamed(name, program))
        return;
    for (size_t end = length, start; end > 0; end = start - (start == end)) {
        for (start = end; start > 0 && is_digit(pool[start - 1]);)
            start--;
        if (start < end && is_serial(pool, start, end)) {
            pool[start] = '*';
            memmove(pool + start + 1, pool + end, length - end + 1);
            return;
        }
    }
}
