/* sanitizer.c: AddressSanitizer refuses to start after another preload, unless told otherwise. */
#include "sys/base.h"

/* A program's own definition comes first; ASAN_OPTIONS adds to this one. */
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
