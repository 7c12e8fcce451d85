/* log.h: the shim's lines on stderr. Async-signal-safe; formats are those of text_format. */
#pragma once

#include "sys/base.h"

/* Notes which file is stderr. If the host later closes or replaces it, the shim falls silent. */
void log_start(void);
bool log_stderr_unchanged(void);

/* False if the line is lost because the reader has stalled. */
bool log_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));
