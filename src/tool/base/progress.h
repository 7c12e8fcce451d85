/* progress.h: a progress bar on stderr. It shows only on a terminal, and only once the work has
 * taken long enough for someone to wait. */
#pragma once

#include "sys/base.h"

struct progress {
    const char *label; /* may be changed between updates */
    uint64_t total;
    uint64_t started_ns, next_draw_ns;
    bool enabled, visible;
};

/* Whether it is a terminal that can be drawn over. */
bool stderr_is_a_screen(void);

void progress_start(struct progress *progress, const char *label, uint64_t total);

/* Cheap enough to call thousands of times a second. */
void progress_update(struct progress *progress, uint64_t done);

/* Wipes the bar until the next update. Call it before any other output, and at the end. */
void progress_clear(struct progress *progress);
