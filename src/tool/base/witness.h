/* witness.h: tells a signal for the whole process group from one for pcrun alone.
 *
 * The program gets the first kind by itself, and a second Ctrl-C or SIGTERM often means "do not
 * clean up". Nothing in siginfo tells the two apart, but an idle process in the same group can. */
#pragma once

#include "sys/base.h"

/* Call it with all signals blocked. */
void witness_start(void);
bool witness_is_there(void);
bool witness_also_got(int number);
void witness_stop(void);
