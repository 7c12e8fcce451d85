/* report.h: saved reports, merged and printed. This is all that other commands need of them. */
#pragma once

#include <stdio.h>

#include "sys/base.h"

/* What pcrun saw from outside, for the table's first line and for its coverage. */
struct report_outcome {
    const char *command;
    int wait_status; /* -1 if the program has not ended, as with pcrun -p */
    uint64_t wall_ns;
    uint64_t cpu_ns;              /* of the whole tree, as the kernel counts it */
    const char *user_only_reason; /* "kernel.perf_event_paranoid is 2", or NULL */
};

struct report_request {
    char *const *paths; /* files or folders; the files beside NAME.csv come with it */
    size_t path_count;
    const char *by;     /* as typed, or NULL */
    const char *format; /* as typed, or NULL */
    const char *run;    /* an id, "latest", or NULL for all */
    const char *from, *to;
    size_t top;                           /* the most lines in a table, or 0 for the usual number */
    uint64_t not_before_ns;               /* leave out rows that start before this Unix time */
    const struct report_outcome *outcome; /* set by pcrun: files that are no reports are passed
                                           * over, and having no rows is no failure */
};

/* Checks by, format, from and to without reading a file. Complains and returns false if bad. */
bool report_request_valid(const struct report_request *request);

/* Loads, merges and prints. Returns an exit status, having complained if it is not 0. */
int report_print(const struct report_request *request, FILE *out);

/* Sums the named columns over the main reports' rows, quietly. A column with no cell sums to 0. */
bool report_sum_columns(const struct report_request *request, const char *const *columns,
                        size_t column_count, uint64_t *sums);
