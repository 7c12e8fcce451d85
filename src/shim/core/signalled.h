/* signalled.h: threads that were sent a fatal signal, and have yet to run the shim's handler. */
#pragma once

#include <sys/types.h>

#include "sys/base.h"

/* One such thread other than the caller, or 0. Call it without the lock. */
pid_t signalled_sibling_find(void);

/* The signal that is pending for the thread, -1 if it is entering the handler, or else 0. */
int signalled_with(pid_t tid);

/* Whether it lies in a wait that the signal's true default action would have ended. */
bool signalled_is_stuck(pid_t tid, int number);
