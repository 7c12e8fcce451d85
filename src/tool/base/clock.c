#include "tool/base/clock.h"

#include "sys/syscall.h"

uint64_t clock_now_ns(void)
{
    static uint64_t monotonic_to_unix_ns;
    if (!monotonic_to_unix_ns)
        monotonic_to_unix_ns = sys_clock_ns(CLOCK_REALTIME) - sys_clock_ns(CLOCK_MONOTONIC);
    return sys_clock_ns(CLOCK_MONOTONIC) + monotonic_to_unix_ns;
}

struct timespec clock_time_until(uint64_t due_ns)
{
    return timespec_of(growth(clock_now_ns(), due_ns));
}
