/* output.h: this process's report files, and the rows that wait for them. Under the lock.
 *
 * A file that cannot be written costs one line on stderr, and its rows. */
#pragma once

#include "shim/core/shim.h"

/* Opens the main report. Now, because chdir, setuid and descriptor exhaustion come later. */
void output_start(void);

/* Opens the file for a scope, if it is not open. output_add does so too, but later. */
void output_open(enum scope scope);

/* In a forked child: drops the parent's rows, and moves to the child's own files if it has any. */
void output_forked(void);

/* Whether this process is the first to use its main report, and so the one to warn for all. */
bool output_is_first(void);

/* Makes a file of samples or a trace beside the main report, and forgets any former one. With the
 * report on stderr or a device, its stem is "pcshim" in the folder where the process began. False
 * after a warning. */
struct perf_file;
bool output_create_recording(struct perf_file *file, const char *ending);

/* Queues a row, whose process is filled in here. Many queued rows are written at once. */
void output_add(const struct row *row);
void output_add_interval(const struct thread_identity *thread, const struct timespan *span);

void output_write(void);

/* Writes at most once a second, so that SIGKILL takes few rows and a busy server few writes. */
void output_write_if_stale(uint64_t now_ns);

void output_close(void);
