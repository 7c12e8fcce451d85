/* words.h: a command line as words, so that no shell's cost need dilute the comparison. */
#pragma once

/* A NULL-terminated list in one block, for free(). NULL if the line is empty, or asks more of a
 * shell than to split it at spaces and remove quotes. */
char **words_split(const char *line);

/* A line that a shell would split into these words, to be freed. NULL if there are none. */
char *words_joined(const char *const *words);
