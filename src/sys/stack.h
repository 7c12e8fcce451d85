/* stack.h: for work that may not fit on the caller's stack. Async-signal-safe. */
#pragma once

#include "sys/base.h"

/* Runs work on a stack of its own or, if there is no memory for one, in place. */
void run_on_own_stack(void (*work)(void *), void *context);

/* The same with signals blocked: the kernel would take a signal stack that the caller is on for
 * free. */
void run_on_fresh_stack(void (*work)(void *), void *context);
