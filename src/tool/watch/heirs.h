/* heirs.h: opens inherited events on running threads, so that no thread which starts meanwhile gets
 * them twice. */
#pragma once

#include "tool/watch/proc.h"

struct bequest {
    struct ids (*list_threads)(void *context);
    void (*open)(void *context, pid_t tid);
    void (*close_all)(void);
    void *context;
};

/* Opens on each listed thread, and starts over if the list has changed by then. */
void heirs_provide_for(struct bequest bequest);
