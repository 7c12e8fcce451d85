/* flush.h: reading threads, and turning what they did into rows. Async-signal-safe. */
#pragma once

#include "shim/core/threads.h"

/* Once the events are known. False if memory has run out. */
bool flush_prepare(void);

/* Writes a row for every live thread, and one for the CPU time that no row covers. Rows are deltas,
 * so it can run any number of times. Under the lock. */
void flush(enum row_end end);

/* flush, for a way out that may fail or that a child outlives. Call it without the lock. */
void flush_and_go_on(enum row_end end);

/* flush, after which nothing is written: the process's end could cut it. Without the lock.
 * flush_for_exit does not return if a fatal signal came first. */
void flush_for_signal(void);
void flush_for_exit(void);

/* The last row of the calling thread. Under the lock. */
void flush_ended_thread(struct thread *thread);

/* Gives the collectors the thread's delta since its last span. Under the lock. It reads only the
 * counters and the CPU clock, unless an event needs more. */
void thread_take_span(struct thread *thread);

void thread_read_usage(const struct thread *thread, struct usage *usage, unsigned wanted);
