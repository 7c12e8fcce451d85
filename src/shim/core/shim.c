#include "shim/core/shim.h"

#include "perf/forbidden.h"
#include "sys/clock.h"

LARGE_STATIC struct shim shim;

bool shim_lock(void)
{
    if (shim_phase() != PHASE_COUNTING)
        return false;
    lock_take(&shim.lock);
    if (shim_phase() == PHASE_COUNTING)
        return true;
    lock_release(&shim.lock);
    return false;
}

void shim_unlock(void)
{
    lock_release(&shim.lock);
}

uint64_t shim_now_ns(void)
{
    return steady_ns() + shim.monotonic_to_unix_ns;
}

void shim_forbid_perf(void)
{
    shim.perf_forbidden = true;
    events_deny_all(&shim.events);
}
