/* none.c: keeps the table of collectors from being empty, which the linker would reject. */
#include "shim/core/collector.h"

COLLECTOR(none) = {0};
