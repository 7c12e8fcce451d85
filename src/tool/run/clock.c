#include "tool/run/clock.h"

#include "sys/syscall.h"

uint64_t clock_now_ns(void)
{
    static uint64_t monotonic_to_unix_ns;
    if (!monotonic_to_unix_ns)
        monotonic_to_unix_ns = sys_clock_ns(CLOCK_REALTIME) - sys_clock_ns(CLOCK_MONOTONIC);
    return sys_clock_ns(CLOCK_MONOTONIC) + monotonic_to_unix_ns;
}

uint64_t clock_delay_until(uint64_t due_ns)
{
    uint64_t delay_ns = growth(clock_now_ns(), due_ns);
    return due_ns == UINT64_MAX ? 0 : MAX_OF(delay_ns, 1);
}
