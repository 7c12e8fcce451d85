/* event_check.h: resolves and tries the events once, before the program starts. */
#pragma once

#include "tool/run/run.h"

/* Sets run->events and run->layout, and explains what cannot be counted. False after a complaint.
 */
bool event_check(struct run *run);
