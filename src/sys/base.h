/* base.h: the few macros and constants that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b))) /* for qsort: the smaller first */

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* In place of static for a large buffer. The linker puts these last, so that the small variables
 * share a page, and each page that start-up touches costs every process a fault. */
#define LARGE_STATIC __attribute__((common, aligned(4096), visibility("hidden")))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* In place of padding, in a struct whose bytes go to another process: valgrind would blame the host
 * for sending ones that were never set. */
#define ZEROED_PADDING(bytes) char zeroed_padding[bytes]

/* A table whose entries lie in their own files; the linker gathers them, in file name order. */
#define DECLARE_TABLE(type, table)                                       \
    extern type __start_##table[] __attribute__((visibility("hidden"))); \
    extern type __stop_##table[] __attribute__((visibility("hidden")))
#define TABLE_ENTRY(table) __attribute__((section(#table), used, aligned(sizeof(void *))))
#define FOR_EACH_IN_TABLE(entry, table) \
    for (__typeof__(&__start_##table[0]) entry = __start_##table; entry < __stop_##table; entry++)

/* later - earlier, or 0 where a clock or counter seems to have gone back. */
static inline uint64_t growth(uint64_t earlier, uint64_t later)
{
    return later > earlier ? later - earlier : 0;
}

/* value * multiplier / divisor, rounded, without overflow on the way. divisor is not 0. */
static inline uint64_t scale_by(uint64_t value, uint64_t multiplier, uint64_t divisor)
{
    unsigned __int128 result = ((unsigned __int128)value * multiplier + divisor / 2) / divisor;
    return result > UINT64_MAX ? UINT64_MAX : (uint64_t)result;
}
