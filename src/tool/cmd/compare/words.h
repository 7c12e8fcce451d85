/* words.h: command lines as lists of words. compare splits its commands itself where it can, so
 * that the cost of a shell is not counted with them. */
#pragma once

#include "tool/base/names.h"
#include "tool/metrics/request.h"

/* A NULL-terminated list in one block, for free(). NULL if the line is empty, or asks more of a
 * shell than to split it at spaces and remove quotes. */
char **words_split(const char *line);

/* A line that a shell would split into these words, to be freed. NULL if there are none. */
char *words_joined(const char *const *words);

/* Adds both, or nothing if value is NULL. */
void words_add_option(struct names *words, const char *option, const char *value);

/* Adds --tables, -M and --metric as they were given. */
void words_add_metric_options(struct names *words, const struct metric_options *options);
