/* unreported.h: rows for the threads that a shim had no chance to report, as after a crash.
 *
 * Nothing tells the watcher how a process ended. So it keeps its last look at each that is gone,
 * and reads in the report itself which threads have a row. No work can be there twice that way. */
#pragma once

#include "tool/watch/member.h"

/* A list starts as NULL. */
struct unreported;

void unreported_add(struct unreported **list, const struct member *member);

/* Reads the run's files, writes the rows that they lack, and empties the list. Returns the sum of
 * all rows, these included. Before the end it passes over the intervals, which may be gigabytes. */
struct reported unreported_settle(struct unreported **list, const struct watch *watch,
                                  bool is_last);
