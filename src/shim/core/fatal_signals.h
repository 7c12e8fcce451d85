/* fatal_signals.h: rows for a process that SIGHUP, SIGINT, SIGPIPE or SIGTERM ends by default.
 *
 * Wherever the host has the default action, a handler stands in that flushes and then dies of the
 * same signal. The host is shown the disposition that it set. Crash signals are left alone, since
 * language runtimes own them. */
#pragma once

#include <signal.h>

#include "sys/base.h"

/* At start-up and after fork. PID 1 gets no handlers: by default it ignores these signals. */
void fatal_signals_watch(void);

/* Puts the host's own dispositions in place, for good. */
void fatal_signals_release(void);

bool fatal_signal_is_watched(int number);

/* sigaction for a watched signal, with libc's result and errno. */
int fatal_signal_action(int number, const struct sigaction *action, struct sigaction *previous);

/* The signal that some thread is flushing for, or 0. */
int fatal_signal_under_way(void);

/* Before an exit or exec, without the lock. pthread_kill with a default action ends the process at
 * once, but our handler starts only when its thread next runs. This gives it the time. */
void fatal_signal_await(void);

/* Dies of the signal under way, if there is one, so that a racing exit or exec cannot change the
 * exit status. */
void fatal_signal_finish(void);
