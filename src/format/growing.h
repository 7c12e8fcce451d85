/* growing.h: a file that may grow for weeks, so that it gets rotated and could fill its disk.
 * Async-signal-safe. A path is changed for a moment, and restored. */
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

/* Returns 0, or -ERESERVED if this much more would take the last of the disk, which is the host's.
 */
int growing_check_room(struct growing *growing, int fd, size_t more);
