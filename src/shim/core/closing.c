#include "shim/core/closing.h"

#include "shim/core/shim.h"
#include "sys/syscall.h"

static int first_spared(unsigned first, unsigned last)
{
    return shim_phase() == PHASE_COUNTING ? kept_band_find(first, last) : -1;
}

bool closing_spares(int fd)
{
    return fd >= 0 && first_spared((unsigned)fd, (unsigned)fd) >= 0;
}

long closing_range(unsigned first, unsigned last, unsigned flags)
{
    for (int spared; (spared = first_spared(first, last)) >= 0; first = (unsigned)spared + 1) {
        long result =
            (unsigned)spared > first ? sys_call(SYS_close_range, first, spared - 1, flags) : 0;
        if (result < 0 || (unsigned)spared == last)
            return result;
    }
    return sys_call(SYS_close_range, first, last, flags);
}
