/* pieces.h: what logrotate leaves of a file, such as NAME.csv.1 and NAME.csv-20260131.gz. */
#pragma once

#include "tool/read/files.h"

/* Puts each file's pieces before it, the oldest first, and sets is_continued. */
void pieces_put_in_order(struct files *files);

/* A descriptor for the plain contents of a compressed file, which it closes; or -errno. */
int pieces_unpack(const char *path, int fd);
