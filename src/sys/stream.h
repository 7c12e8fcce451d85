/* stream.h: waiting for the reader of a pipe, socket or terminal. Async-signal-safe. */
#pragma once

#include "sys/base.h"

/* A reader that takes nothing for this long has stalled. */
#define STREAM_PATIENCE_NS NS_PER_S

/* Whether a write can go on, after waiting at most this long. Whoever waits for the whole of
 * STREAM_PATIENCE_NS marks the stream, and then no process waits for it until it takes data again.
 */
bool stream_await_room(int fd, uint64_t patience_ns);
