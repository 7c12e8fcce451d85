/* kinds.h: tells a healthy file of another kind from a damaged one of pcshim's. */
#pragma once

#include "sys/base.h"

enum { KIND_START_SIZE = 16 * 1024 }; /* enough to tell */

/* "it is ..., and not ...", from the file's start, which is aligned to 8 bytes. NULL if it is of no
 * kind that is known to be mistaken for samples. */
const char *kind_other_than_ours(const char *path, const char *start, size_t size);
