/* entry.h: names a thread's start routine. */
#pragma once

#include "format/identity.h"

/* As module+0xoffset, the offset being the one that addr2line takes. Call it without the lock. */
void entry_describe(char entry[ENTRY_SIZE], void *routine);
