/* clock.h: pcrun's time for rows and ticks. */
#pragma once

#include "sys/base.h"

/* Unix time that never steps, like the shim's. */
uint64_t clock_now_ns(void);

/* What a feature's poll returns, to be called again at a time on that clock. UINT64_MAX: never. */
uint64_t clock_delay_until(uint64_t due_ns);
