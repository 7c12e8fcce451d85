/* helper.h: short-lived child processes that the host never hears of. Async-signal-safe. */
#pragma once

#include "sys/base.h"

enum helper_kind {
    HELPER_APART,  /* a copy of the process, which may be killed with no harm */
    HELPER_WITHIN, /* shares the memory and the descriptors, but has limits of its own */
};

/* Runs work in a helper, with signals blocked, and waits for its end. Returns its wait status, or
 * -errno if there can be none. */
int helper_run(enum helper_kind kind, void (*work)(void *), void *context);
