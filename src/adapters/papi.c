/* papi.c: stands in for PAPI's high-level calls, which its Fortran calls go through too. */
#include <pcshim.h>

#include "adapters/original.h"
#include "sys/env.h"
#include "sys/hint.h"

enum {
    PAPI_OK = 0,
    PAPI_EINVAL = -1,
    PAPI_ENOTRUN = -9,
};

/* In a program that the shim does not count, PAPI does its own work. */
#define PASS_ON_UNLESS_COUNTED(function, ...)                   \
    if (!pcshim_active()) {                                     \
        __typeof__(&function) original = ORIGINAL(function);    \
        return original ? original(__VA_ARGS__) : PAPI_ENOTRUN; \
    }

/* A script, or the program itself, may have set PAPI_EVENTS out of pcrun's sight. */
static void hint_at_events(void)
{
    static bool is_done;
    if (__atomic_load_n(&is_done, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
    const char *events = env_get(PAPI_VARIABLE);
    if (events)
        hint_leave(PAPI_VARIABLE, events);
}

/* Programs exit when these calls fail, so a limit or a stray end gets only its note. */
EXPORT int PAPI_hl_region_begin(const char *name)
{
    PASS_ON_UNLESS_COUNTED(PAPI_hl_region_begin, name)
    hint_at_events();
    return pcshim_region_begin(name) == -EINVAL ? PAPI_EINVAL : PAPI_OK;
}

EXPORT int PAPI_hl_region_end(const char *name)
{
    PASS_ON_UNLESS_COUNTED(PAPI_hl_region_end, name)
    return pcshim_region_end(name) == -EINVAL ? PAPI_EINVAL : PAPI_OK;
}

/* A row holds a region's total, and has no place for readings on the way. */
EXPORT int PAPI_hl_read(const char *name)
{
    PASS_ON_UNLESS_COUNTED(PAPI_hl_read, name)
    return PAPI_OK;
}

/* It frees the high-level event set for the low-level calls, and here there is none. */
EXPORT int PAPI_hl_stop(void)
{
    PASS_ON_UNLESS_COUNTED(PAPI_hl_stop)
    return PAPI_OK;
}
