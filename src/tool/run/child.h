/* child.h: runs the program so that it behaves as it would in pcrun's place. */
#pragma once

#include "tool/run/run.h"

/* Starts it, passes signals on, and waits. Fills run->outcome, run->usage and the pid. Returns 0,
 * or the status to exit with, after a complaint, if it could not be started. */
int child_run(struct run *run);

/* Returns the program's exit code, or dies of its signal. */
int child_mirror_status(int wait_status);
