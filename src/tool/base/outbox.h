/* outbox.h: pcrun's stderr, which it shares with the program, and whose reader may stall.
 *
 * What the reader does not take waits in memory, so that pcrun goes on passing signals and ends
 * when the program does. */
#pragma once

#include <stdio.h>

#include "sys/base.h"

/* From here on, stderr's FILE writes to the outbox. */
void outbox_open(void);

/* Another FILE that writes there, with a buffer. */
FILE *outbox_stream(void);

/* For stderr, and for one other descriptor, which stays open. Returns 0 or -errno. */
int outbox_put(int fd, const char *bytes, size_t size);

/* Whether all for stderr has gone out. If not, leave out what will be stale soon. */
bool outbox_is_clear(void);

/* Hands what is left to a new process, which waits for as long as a reader such as less takes. */
void outbox_close(void);
