/* cpuinfo.h: what /proc/cpuinfo says. Strings are to be freed, or NULL if unknown. */
#pragma once

/* The value on the first line with this key. */
char *cpuinfo_value(const char *key);

char *cpuinfo_model(void);
