/* other_tools.h: the flags that users of perf stat and likwid-perfctr type out of habit. */
#pragma once

#include "tool/cmd/run/run.h"

/* What -d adds when it has been given this often. */
const char *events_in_detail(int level);

/* The list for -M that stands for one of LIKWID's groups. NULL after a complaint. */
const char *metrics_of_group(const char *group);

/* If pcrun lacks the option that getopt has just refused, but there is another way, says so. */
bool advise_on_refused_option(char **argv);

/* These complain, with the command that comes nearest. */
void advise_on_repeats(const struct run *run);
void advise_on_timeout(const struct run *run);
