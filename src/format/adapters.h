/* adapters.h: the library behind each kind of automatic region. */
#pragma once

#include <string.h>

#include "format/settings.h"

/* In the order of enum region_kind. */
static const char adapter_libraries[][20] = {"libpcshim-omp.so", "libpcshim-mpi.so",
                                             "libpcshim-papi.so", "libpcshim-likwid.so"};

/* Takes PAPI_EVENTS' value, and the option or variable that does choose the events. */
#define PAPI_EVENTS_PASSED_OVER                                                                  \
    "PAPI_EVENTS=%s is passed over, since pcshim counts PAPI's regions itself. Name the events " \
    "with %s"

static inline bool papi_events_differ(const char *papi_events, const struct settings *settings)
{
    return papi_events && (!settings->events || strcmp(papi_events, settings->events) != 0);
}
