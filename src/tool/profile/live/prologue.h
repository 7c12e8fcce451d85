/* prologue.h: finds the frame pointer of an x86-64 function, which the kernel does not tell. */
#pragma once

#include "tool/profile/process.h"

/* The machine stands in the site's function, which keeps a frame pointer. False if none is sure. */
bool prologue_find_frame(struct process *process, const struct site *site, struct machine *machine);
