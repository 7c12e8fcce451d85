/* machine.h: what this machine is, and who uses it. */
#pragma once

#include "tool/read/outcome.h"

/* Fills in the user, the CPU, the kernel and pcshim's version, for as long as the tool runs. */
void machine_describe(struct outcome *outcome);
