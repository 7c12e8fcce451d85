/* seccomp.h: finding out whether a system call would kill the process, without making it. */
#pragma once

#include <linux/filter.h>

#include "sys/base.h"

/* Whether a filter can answer this call with death or SIGSYS, for any arguments. */
bool seccomp_filter_may_kill(const struct sock_fprog *filter, long call);
bool seccomp_filter_may_kill_for_any(const struct sock_fprog *filter, const uint16_t *calls,
                                     size_t count);

/* Whether the filters already in force punish such a call so, as systemd's do. They cannot be read,
 * so a short-lived child tries each, with arguments that fail. Without a filter this is one system
 * call. */
bool seccomp_kills_for_any(const uint16_t *calls, size_t count);
bool seccomp_kills_perf_open(void);
