/* growing.h: a file that may grow for weeks, so that it gets rotated and could fill its disk.
 * Async-signal-safe. These calls write to path, and restore it before they return. */
#pragma once

#include "sys/kept_fd.h"

struct growing {
    uint64_t size;   /* as last seen; the writer keeps it current */
    uint64_t folder; /* its identity, or 0 if the path does not name a file in a folder */
    bool is_near_reserve;
};

void growing_start(struct growing *growing, char *path, uint64_t size);

/* Whether the file was emptied, removed or renamed. A path that leads elsewhere only because the
 * process has changed its root or its mounts does not count. */
bool growing_was_rotated(struct growing *growing, const struct kept_fd *file, char *path);

/* Returns 0, or -ERESERVED if this much more would eat into the space that is left for the host. */
int growing_check_room(struct growing *growing, int fd, size_t more);
