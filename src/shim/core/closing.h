/* closing.h: lets a host close "every descriptor" without closing the shim's.
 *
 * Daemons do that on start, and their main threads would lose every count. The shim's descriptors
 * are close-on-exec, so sparing them leaks nothing to another program. */
#pragma once

#include "sys/base.h"

bool closing_spares(int fd);

/* close_range around the shim's descriptors. Returns 0 or -errno. */
long closing_range(unsigned first, unsigned last, unsigned flags);
