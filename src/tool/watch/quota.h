/* quota.h: whether a cgroup's CPU quota held the program back, under either version of cgroups. */
#pragma once

#include "tool/read/outcome.h"

/* Notes the figures of the process's cgroups, and of those above them. */
void quota_start(pid_t pid, const char *sysfs);

/* Since then, for the one that was throttled most. */
struct throttling quota_finish(void);
