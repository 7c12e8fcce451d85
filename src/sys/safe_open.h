/* safe_open.h: the way to every file that pcshim writes. Async-signal-safe; failures are -errno.
 *
 * No part of the path may be a link that another user made, or the result is -EPLANTED. Root's
 * links are trusted. The kernel has such a rule only as an option, and only for folders like /tmp.
 */
#pragma once

#include <sys/stat.h>

#include "sys/base.h"

/* Not one of open's flags: makes the folders that are missing on the way. */
#define MAKE_FOLDERS 0x40000000

/* Like open. A path that ends with a slash names the folder. */
int safe_open(const char *path, int flags, mode_t mode);

/* The same, with the status that the file had when it was opened. */
int safe_open_and_stat(const char *path, int flags, mode_t mode, struct stat *status);

/* Makes the missing folders above a file. */
int safe_make_parents(const char *path);

/* Like unlink. */
int safe_remove(const char *path);
