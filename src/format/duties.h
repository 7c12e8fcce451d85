/* duties.h: PCSHIM_WATCHER, with which pcrun tells the shim what its watcher does in the shim's
 * place.
 *
 * Each duty comes with a digest of the settings that it depends on. A program that changes one of
 * them for its children gets from their shims what the bare shim would give. */
#pragma once

#include "format/settings.h"

enum duty {
    DUTY_ROWS = 1, /* of threads that have no shim */
    DUTY_INTERVALS = 2,
    DUTY_SAMPLES = 4,
    DUTY_ENERGY = 8,
};

/* The paths of the watcher's files are path_start, followed by one of these or by a pid. */
#define WATCHER_SOCKET "socket"
#define WATCHER_HAS_MARKS "marks" /* exists if any pid's file does */

/* values are the settings as the program gets them. */
void duties_write(struct text *out, unsigned duties, const char *const values[SETTING_COUNT],
                  const char *path_start);

/* The duties that hold for these settings. If there are any, path_start points into them. */
unsigned duties_read(const char *const values[SETTING_COUNT], const char **path_start);
