/* fatal_signals.h: rows for a process that SIGHUP, SIGINT, SIGPIPE or SIGTERM ends by default.
 *
 * Wherever the host has the default action, a handler stands in that flushes and then dies of the
 * same signal. The host is shown the disposition that it set. Crash signals are left alone, since
 * language runtimes own them. */
#pragma once

#include <signal.h>

#include "sys/lock.h"

/* The mask while the handler starts. No other mask leaves just SIGFPE open, so /proc shows by it
 * that a thread is entering the handler. */
#define HANDLER_MASK (~SIGNAL_BIT(SIGFPE))

/* At start-up and after fork. PID 1 gets no handlers: by default it ignores these signals. */
void fatal_signals_watch(void);

/* After signal_stacks_room has changed. */
void fatal_signals_fit_stacks(void);

/* Puts the host's own dispositions in place, for good. */
void fatal_signals_release(void);

bool fatal_signal_is_watched(int number);

/* sigaction for a watched signal, with libc's result and errno. */
int fatal_signal_action(int number, const struct sigaction *action, struct sigaction *previous);

/* One of these signals that the handler stands in for, or 0. */
int fatal_signal_among(uint64_t signals);
