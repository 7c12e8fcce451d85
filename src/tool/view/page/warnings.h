/* warnings.h: what a terminal gets on stderr, kept for the page, whose reader never sees that. */
#pragma once

#include <stdio.h>

#include "tool/base/json.h"

struct warnings {
    FILE *terminal, *kept;
    char *text;
};

/* From now on complaints are kept instead of printed. */
void warnings_start(struct warnings *warnings);

/* Ends that, and returns the complaints as a list, each only once. */
json_t *warnings_finish(struct warnings *warnings);
