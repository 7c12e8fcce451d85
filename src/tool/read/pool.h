/* pool.h: which thread names belong together. */
#pragma once

#include "tool/read/row.h"

enum { POOL_NAME_SIZE = 64 };

/* The name with its serial number as a star: "pool-1-thread-*", "GC Thread#*", "Thread-* (run)".
 * Digits that belong to a word stay ("C2 CompilerThre"), and so does the program's own name
 * ("python3"), which unnamed threads inherit. program may be "". */
void pool_name(const char *name, const char *program, char pool[POOL_NAME_SIZE]);

/* Whether a thread just has its program's name, of which the kernel keeps 15 bytes. */
bool thread_is_unnamed(const char *name, const char *program);

/* If the process's title tells its role in a server, as "nginx: worker process" does, copies that
 * into role and returns role. Else returns the row's program. */
const char *row_actor(const struct loaded_row *row, char role[POOL_NAME_SIZE]);
