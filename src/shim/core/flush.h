/* flush.h: reading threads, and turning what they did into rows. Async-signal-safe. */
#pragma once

#include "shim/core/threads.h"

/* Once the events are known. False if memory has run out. */
bool flush_prepare(void);

/* Writes a row for every live thread, and one for the CPU time that no row covers. Rows are deltas,
 * so it can run any number of times. Under the lock. */
void flush(enum row_end end);

/* The last row of the calling thread. Under the lock. */
void flush_ended_thread(struct thread *thread);

/* Gives the collectors the thread's delta since its last span. Under the lock. It reads only the
 * counters and the CPU clock, unless an event needs more. */
void thread_take_span(struct thread *thread);

void thread_read_usage(const struct thread *thread, struct usage *usage, unsigned wanted);
