/* sums.h: a report's totals, for code that writes rows and so cannot include the loader's types. */
#pragma once

#include "events/event.h"
#include "sys/usage.h"
#include "tool/report/report.h"

struct sums {
    struct usage usage;
    uint64_t events[EVENTS_MAX];
    uint32_t notes;
};

/* What cannot be read counts as 0. */
struct sums sums_of_rows(const struct report_request *request, const char *const *events,
                         int event_count);
