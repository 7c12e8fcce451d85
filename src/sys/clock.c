#include "sys/clock.h"

#include "sys/file.h"
#include "sys/syscall.h"
#include "sys/text.h"

uint64_t clock_jumps_ns;

uint64_t steady_ns(void)
{
    return sys_clock_ns(CLOCK_MONOTONIC) - clock_jumps_ns;
}

/* Namespaces shift no CLOCK_REALTIME. The coarse clocks tick together, so their distance is exact
 * if no tick falls between the readings. */
uint64_t clock_before_jump(void)
{
    uint64_t monotonic, real;
    do {
        monotonic = sys_clock_ns(CLOCK_MONOTONIC_COARSE);
        real = sys_clock_ns(CLOCK_REALTIME_COARSE);
    } while (monotonic != sys_clock_ns(CLOCK_MONOTONIC_COARSE));
    return monotonic - real;
}

void clock_after_jump(uint64_t before)
{
    clock_jumps_ns += clock_before_jump() - before;
}

static uint64_t scan_signed(const char **cursor)
{
    uint64_t magnitude = 0;
    while (**cursor == ' ')
        ++*cursor;
    bool is_negative = scan_char(cursor, '-');
    scan_unsigned(cursor, 10, &magnitude);
    return is_negative ? -magnitude : magnitude;
}

uint64_t steady_lead_on_kernel_ns(void)
{
    char offsets[128];
    file_read("/proc/self/timens_offsets", offsets, sizeof offsets);
    const char *cursor = after_prefix(offsets, "monotonic");
    if (!cursor)
        return 0;
    uint64_t seconds = scan_signed(&cursor);
    return seconds * NS_PER_S + scan_signed(&cursor) - clock_jumps_ns;
}
