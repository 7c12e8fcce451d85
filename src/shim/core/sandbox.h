/* sandbox.h: keeps the shim's system calls from killing a host that confines itself. */
#pragma once

#include <linux/filter.h>

/* Call before the host installs a seccomp filter (NULL for strict mode). If the filter would kill
 * for perf_event_open, new threads go without events. If it would for another call of ours, the
 * rows are taken now, and the shim makes no further call. */
void sandbox_coming(const struct sock_fprog *filter);
