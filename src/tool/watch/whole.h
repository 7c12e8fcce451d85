/* whole.h: what the whole tree of processes has used, and from that the remainder's row. */
#pragma once

#include "tool/base/child.h"
#include "tool/watch/roster.h"

/* Before a program that cannot take the shim starts. Otherwise the kernel's accounting is all. */
void whole_start_program(const struct watch *watch);

/* Also writes the rows that shims have left out. */
void whole_finish_program(struct roster *roster, const struct child *child);

/* Finds the descendants that belong, and gives all threads the events that theirs will inherit. */
void whole_start_attached(struct roster *roster);

/* Once all members are finished. The span has its times, and gets its CPU time. */
void whole_finish_attached(const struct roster *roster, struct timespan *whole, enum row_end end);
