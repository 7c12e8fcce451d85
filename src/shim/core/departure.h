/* departure.h: the ways out of a process, and what happens when two of them meet.
 *
 *                 STAYING              TRYING, in another thread                GONE
 *   exit          rows, then GONE      waits for the outcome                    no rows
 *   signal        rows, then GONE      passes the signal to it, and waits       no rows
 *   exec, daemon  rows, then TRYING    waits for the outcome                    no rows
 *   that fails    -                    STAYING; GONE with rows if an exit waits -
 *
 * Only STAYING writes, since whatever succeeds ends all other threads in mid-write. A try counts
 * as failed after a second, or when its own thread takes another way out: a signal handler has
 * interrupted it, or jumped out of it. Once a signal is known, every way out dies of it.
 *
 * Async-signal-safe. Call these without the lock, unless they say otherwise. */
#pragma once

#include "format/handover.h"
#include "shim/core/shim.h"

/* Does not return if a fatal signal came first. */
void depart_by_exit(void);

/* From the handler. Returns only in PID 1, which a default action does not end. */
void depart_by_signal(int number);

/* Before a call that may fail. Returns whether it filled in the handover, and if so wants
 * departure_failed when the call returns. Does not return if a fatal signal came first. */
bool departure_try(enum row_end end, struct handover *handover);
void departure_failed(void);

/* shim_lock, once the state is STAYING. */
bool departure_lock(void);

/* Whether the state is TRYING, so that rows should wait. Under the lock. */
bool departure_is_tried(void);

/* In a forked child. */
void departure_forget(void);
