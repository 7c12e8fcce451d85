/* streams.h: writing to a descriptor whose reader must not hold up the host. Async-signal-safe. */
#pragma once

#include "sys/base.h"

/* file_write_all, which gives -EAGAIN if the reader has stalled or has been too slow for long. */
int stream_write(int fd, const void *data, size_t size);
