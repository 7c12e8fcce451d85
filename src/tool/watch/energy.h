/* energy.h: pcrun reads the energy itself: it outlives every exec, and needs no shim for it. */
#pragma once

#include "tool/watch/writer.h"

/* output is the report's setting. The other calls do nothing without this one. With must_work it
 * opens the meter at once, and returns false, after a complaint, if there is none. */
bool energy_watch(struct writer *writer, const struct settings *settings, const char *output,
                  bool must_work);

/* Returns when it is next due. */
uint64_t energy_tend(void);
bool energy_has_failed(void);
void energy_finish(void);

/* All packages' mean power in the last tick, or a negative number if that was not measured. */
double energy_recent_watts(void);
