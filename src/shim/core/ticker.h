/* ticker.h: the one thread that the shim may add, and only for a collector that has a tick.
 *
 * It blocks every signal. Call these without the lock, and not from a signal handler. */
#pragma once

#include "sys/base.h"

/* Does nothing if it runs already, or if no collector needs it. */
void ticker_start(void);

/* Returns once the kernel has forgotten the thread, and says whether it was running. It must not
 * outlive the host's own threads, or be there when the host calls unshare or setns. */
bool ticker_stop(void);

/* Makes it tick soon, for a collector whose next due time has come closer. Fine under the lock. */
void ticker_wake(void);

/* In a forked child, which has no such thread. */
void ticker_forget(void);
