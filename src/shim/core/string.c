/* string.c: the shim's private copies of the string functions that it uses.
 *
 * A sanitizer replaces libc's, and would report our memory and our lock as the host's races. Each
 * import also costs every process a symbol lookup. The file is built with -ffreestanding. */
#include "sys/base.h"

#define PRIVATE __attribute__((visibility("hidden"), used))

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

PRIVATE void *memmove(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
    if ((uintptr_t)out - (uintptr_t)in < size) {
        while (size--)
            out[size] = in[size];
        return to;
    }
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word), in += sizeof(word))
        *(word *)out = *(const word *)in;
    while (size--)
        *out++ = *in++;
    return to;
}

PRIVATE void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

PRIVATE void *memset(void *to, int byte, size_t size)
{
    unsigned char *out = to;
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word))
        *(word *)out = (unsigned char)byte * UINT64_C(0x0101010101010101);
    while (size--)
        *out++ = (unsigned char)byte;
    return to;
}

PRIVATE int memcmp(const void *one, const void *other, size_t size)
{
    for (const unsigned char *a = one, *b = other; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

PRIVATE int bcmp(const void *one, const void *other, size_t size) __attribute__((alias("memcmp")));

PRIVATE void *memchr(const void *bytes, int wanted, size_t size)
{
    for (const unsigned char *at = bytes; size--; at++)
        if (*at == (unsigned char)wanted)
            return (void *)at;
    return NULL;
}

PRIVATE size_t strlen(const char *string)
{
    const char *end = string;
    while (*end)
        end++;
    return (size_t)(end - string);
}

PRIVATE char *strchr(const char *string, int wanted)
{
    return memchr(string, wanted, strlen(string) + 1);
}

PRIVATE int strncmp(const char *one, const char *other, size_t size)
{
    for (; size; size--, one++, other++)
        if (*one != *other || !*one)
            return (unsigned char)*one - (unsigned char)*other;
    return 0;
}

PRIVATE int strcmp(const char *one, const char *other)
{
    return strncmp(one, other, SIZE_MAX);
}
