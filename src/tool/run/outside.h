/* outside.h: totals for a program that cannot take the shim, from counters that it inherits. */
#pragma once

#include "tool/run/run.h"

/* Looks at run->program_path, and sets run->shim_withheld. The rest is a run feature. */
void outside_inspect(struct run *run);
