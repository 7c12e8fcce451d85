/* tracepoint.h: the tracepoints that tracefs lists. */
#pragma once

#include "events/pmu.h"

/* 0, or -EACCES or -ENOENT if tracefs is closed to this user or not mounted. */
int tracefs_status(const char *sysfs);

/* Calls visit with each "system:name" that matches the wildcards, until it returns false. */
int tracepoints_visit(const char *sysfs, struct span system, struct span name, name_visitor *visit,
                      void *context);
