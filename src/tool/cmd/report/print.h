/* print.h: saved reports, merged and printed. pcrun prints its own in the same way. */
#pragma once

#include <stdio.h>

#include "format/row.h"
#include "tool/cmd/command.h"
#include "tool/read/load.h"

/* As typed, or NULL. */
struct print_options {
    const char *by, *format, *columns, *sort, *top;
    const char *separator; /* of perf's format */
    struct metric_options metrics;
};

/* pcrun and report both take these. */
enum {
    OPTION_BY = 256,
    OPTION_FORMAT,
    OPTION_COLUMNS,
    OPTION_SORT,
    OPTION_TOP,
    FIRST_OTHER_OPTION
};
// clang-format off
#define PRINT_OPTIONS                                     \
    {"by", required_argument, NULL, OPTION_BY},           \
    {"format", required_argument, NULL, OPTION_FORMAT},   \
    {"columns", required_argument, NULL, OPTION_COLUMNS}, \
    {"sort", required_argument, NULL, OPTION_SORT},       \
    {"top", required_argument, NULL, OPTION_TOP},         \
    {"field-separator", required_argument, NULL, 'x'},    \
    {"json", no_argument, NULL, 'j'},                     \
    METRIC_OPTIONS
#define PRINT_LETTERS "M:x:j"
// clang-format on

/* False if it is none of them. */
bool print_options_take(struct print_options *options, int option, const char *value);

/* Checks them without reading a file; the columns too, if the events are given. False after a
 * complaint. */
bool print_options_valid(const struct print_options *options, const struct layout *events,
                         const struct metric_request *metrics);

struct print_request {
    struct load_request load;
    struct print_options options;
    struct metric_request *metrics; /* as read from the options. The saved runs' own are added */
    const struct outcome *own;      /* set by pcrun, for which having no rows is no failure */
    const char *how_to_see_callers; /* or NULL for the usual advice */
};

/* Loads, merges and prints. Returns an exit status, having complained if it is not 0. */
int report_print(const struct print_request *request, FILE *out);
