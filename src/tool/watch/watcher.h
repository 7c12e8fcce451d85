/* watcher.h: all that pcrun measures from outside the program. There is one watcher.
 *
 *     the shim      the rows of the processes that it is in
 *     roster        finds processes; member follows one, and custody says who writes its rows
 *     counting      intervals and rows of the threads that have no shim
 *     links         intervals of those that have one, on its own counters
 *     unreported    rows for the threads that died before their shim could write one
 *     rings         samples of all; inbox takes from these and from the links
 *     waits         what all threads wait for, and where
 *     energy        of the machine
 *     whole         the remainder: what no row holds
 *
 * No work is in two of these. If the watcher dies, the program and its shims go on. */
#pragma once

#include "tool/base/child.h"
#include "tool/watch/proc.h"
#include "tool/watch/program.h"
#include "tool/watch/watch.h"

/* plan has the first group of fields set, except the sampler. */
void watcher_create(struct watch plan);

/* False, with the cause in why, if it cannot. */
bool watcher_prepare_sampling(const struct sampler *sampler, struct text *why);

/* The value of PCSHIM_WATCHER for a program with these settings, to be freed; or NULL. */
char *watcher_duties(const char *const values[SETTING_COUNT]);

/* Starts the child, whose identity is the writer's, and counts it from its exec if it has an
 * obstacle. False, with errno set, if there is no child. */
bool watcher_start_program(struct child *child, struct process_identity *identity,
                           enum obstacle obstacle, bool is_preloaded);

/* For processes that are running already. */
void watcher_attach(const struct process_identity *processes, size_t count);

/* For a wait. The caller may wrap tend in one of its own. */
struct chores watcher_chores(void);

/* Blocks and returns the signals that tell a watcher with no child to stop. */
sigset_t watcher_block_signals(void);

/* Tends the chores until all processes have ended, the time has come, or such a signal. */
void watcher_wait(struct chores chores, const sigset_t *signals, uint64_t until_ns);

/* How many children an attached process has that are not counted. */
size_t watcher_count_left_out(pid_t pid);

/* Writes the last rows and the remainder. Sets the outcome's times. */
void watcher_detach(struct outcome *outcome);

/* Writes what has ended, and unless nobody will read the report, the remainder. Returns the
 * processes that still run, to be freed. One of the next two follows. */
struct ids watcher_finish_program(const struct child *child, bool has_reader);
void watcher_stop(void);

/* Leaves the rest to a process of its own, which also removes the temporary folder. Returns its
 * pid, or 0 if it has stopped instead, as when the shims need nothing from it. */
pid_t watcher_go_on_in_background(void);
