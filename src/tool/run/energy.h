/* energy.h: pcrun reads the energy itself: it outlives every exec, and needs no shim for it. */
#pragma once

/* All packages' mean power in the last tick, or a negative number if that was not measured. */
double energy_recent_watts(void);
