/* by_function.h: 'report --by function'. Its lines come from samples, and not from rows. */
#pragma once

#include "tool/view/report.h"

/* False, after a complaint, if these options do not go with it. */
bool by_function_suits(unsigned keys, const char *format, const char *columns, const char *sort);

/* False after a complaint. */
bool by_function_print(const struct report *report, unsigned keys, const char *format,
                       const char *sort, FILE *out);
