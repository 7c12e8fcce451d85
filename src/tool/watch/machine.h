/* machine.h: what this machine is, and who uses it. Strings are to be freed, or NULL if unknown. */
#pragma once

#include "tool/read/outcome.h"

/* The value on the first line of /proc/cpuinfo with this key. */
char *cpuinfo_value(const char *key);

char *machine_cpu_model(void);

/* Fills in the user, the CPU, the kernel and pcshim's version, for as long as the tool runs. */
void machine_describe(struct outcome *outcome);
