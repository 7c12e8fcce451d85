/* saving.h: files that are written whole, once a run is over. Failures are -errno. */
#pragma once

/* Whether it could be written now. An old file stays as it is. */
int saving_try(const char *path);

/* flags are for open. Missing folders are made. */
int saving_write(const char *path, const char *text, int flags);
