/* code_names.h: names a place in a stripped file, from the debug file that samples would use. */
#pragma once

#include "tool/profile/modules.h"

/* As sys/code_name.h spells it, to be freed. NULL if there is no symbol, or if the file has changed
 * since that Unix time. */
char *code_name_find(struct modules *modules, const char *path, uint64_t address, uint64_t run_ns);
