/* stack.h: for work that may not fit on the caller's stack. Async-signal-safe. */
#pragma once

#include "sys/base.h"

/* Runs work on a stack of its own or, if there is no memory for one, in place. */
void run_on_own_stack(void (*work)(void *), void *context);

/* The same with signals blocked. If the caller is on a signal stack, the kernel would think that
 * stack unused once we leave it, and put the next handler's frame over the caller's. */
void run_on_fresh_stack(void (*work)(void *), void *context);
