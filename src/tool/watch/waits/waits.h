/* waits.h: pcrun --waits. About a hundred times a second it looks at each thread that has run, and
 * reads the call and the stack of one that sleeps. That takes no perf_event, signal or stop. */
#pragma once

#include "tool/watch/member.h"

/* Before the first look. is_new: all that the scheduler has booked is of its present row. */
void waits_begin(struct watched *thread, bool is_new);
void waits_look_at(struct member *member);

/* When a thread's row is over, and when a process's program is. */
void waits_end_thread(struct watched *thread);
void waits_end_program(struct member *member);

/* Why some stacks could not be read, or NULL. */
const char *waits_remark(void);
