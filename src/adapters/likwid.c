/* likwid.c: stands in for LIKWID's marker calls, which its Fortran calls go through too. */
#include <pcshim.h>

#include "adapters/original.h"

enum { MOST_EVENTS = 64 };

/* In a program that the shim does not count, LIKWID does its own work. */
#define PASS_ON_UNLESS_COUNTED(function, ...)                                     \
    __typeof__(&function) original = pcshim_active() ? NULL : ORIGINAL(function); \
    if (original)                                                                 \
    return original(__VA_ARGS__)

#define NEEDLESS(function)                \
    EXPORT void function(void)            \
    {                                     \
        PASS_ON_UNLESS_COUNTED(function); \
    }

NEEDLESS(likwid_markerInit)
NEEDLESS(likwid_markerThreadInit)
NEEDLESS(likwid_markerNextGroup)
NEEDLESS(likwid_markerClose)

#define BY_NAME(function, result)               \
    EXPORT int function(const char *name)       \
    {                                           \
        PASS_ON_UNLESS_COUNTED(function, name); \
        return result;                          \
    }

BY_NAME(likwid_markerRegisterRegion, 0)
BY_NAME(likwid_markerStartRegion, pcshim_region_begin(name))
BY_NAME(likwid_markerStopRegion, pcshim_region_end(name))
BY_NAME(likwid_markerResetRegion, pcshim_region_reset(name))

static double estimate(const struct pcshim_count *count)
{
    return count->running_ns
               ? (double)count->value * (double)count->enabled_ns / (double)count->running_ns
               : __builtin_nan("");
}

/* event_count comes in as the room in events. They are pcshim's, in the order of its columns. */
EXPORT void likwid_markerGetRegion(const char *name, int *event_count, double *events,
                                   double *seconds, int *calls)
{
    PASS_ON_UNLESS_COUNTED(likwid_markerGetRegion, name, event_count, events, seconds, calls);
    struct pcshim_total total = {0};
    struct pcshim_count counts[MOST_EVENTS];
    int room = event_count && events ? MIN_OF(*event_count, MOST_EVENTS) : 0;
    int filled = pcshim_region_read(name, &total, counts, MAX_OF(room, 0));
    for (int i = 0; i < MIN_OF(filled, room); i++)
        events[i] = estimate(&counts[i]);
    if (event_count)
        *event_count = MAX_OF(filled, 0);
    if (seconds)
        *seconds = (double)total.wall_ns / (double)NS_PER_S;
    if (calls)
        *calls = (int)MIN_OF(total.calls, INT32_MAX);
}
