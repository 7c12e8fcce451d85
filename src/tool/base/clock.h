/* clock.h: the tool's time, and the work that is done while it waits. */
#pragma once

#include <time.h>

#include "sys/base.h"

#define NEVER UINT64_MAX

/* Unix time that never steps, like the shim's. */
uint64_t clock_now_ns(void);

/* How long it is until a time on that clock. */
struct timespec clock_time_until(uint64_t due_ns);

struct chores {
    uint64_t (*tend)(void *context); /* returns when it is next due, or NEVER; may come early */
    void (*step_aside)(void);        /* before the tool stops, as after Ctrl-Z; or NULL */
    void *context;
};
