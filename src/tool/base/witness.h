/* witness.h: tells a signal for the whole process group from one for pcrun alone.
 *
 * The program gets the first kind by itself, and a second Ctrl-C or SIGTERM often means "do not
 * clean up". Nothing in siginfo tells the two apart, but an idle process in the same group can. */
#pragma once

#include <sys/types.h>

#include "sys/base.h"

/* Call it with all signals blocked. */
void witness_start(void);
pid_t witness_pid(void); /* or 0 */
bool witness_also_got(int number);
void witness_stop(void);
