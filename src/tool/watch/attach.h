/* attach.h: pcrun -p. Scans a running process for threads, and writes their rows from outside. */
#pragma once

#include "tool/base/clock.h"
#include "tool/read/outcome.h"
#include "tool/watch/writer.h"

/* Checks the process, and fills in who it is. It touches no file. False after a complaint. */
bool attach_identify(struct process_identity *process, pid_t pid, uint64_t unix_ns);

/* Counts the writer's process until it ends or pcrun is told to stop, and sets the outcome's times.
 * interval_ns may be 0. False after a complaint. */
bool attach_count(struct writer *writer, uint64_t interval_ns, struct chores chores,
                  struct outcome *outcome);
