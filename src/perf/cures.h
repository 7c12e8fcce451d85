/* cures.h: the words of a cure that depend on where this process runs. Async-signal-safe.
 * Each cure is a sentence without its full stop. */
#pragma once

#include "sys/text.h"

bool in_container(void);

/* What goes before a command that changes the kernel: "Run:", "On the host, run:" or the like. */
const char *cure_run_on_host(void);

/* NULL unless this container's runtime is known. The default seccomp filters of those go by the
 * container's capabilities, so this also lets perf_event_open through. */
const char *cure_add_perfmon(void);

enum library { LIBRARY_PFM, LIBRARY_DW };

/* "Run: sudo apt install libpfm4", in the terms of this distribution. */
void cure_install(enum library library, struct text *out);
