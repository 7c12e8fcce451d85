/* Built with src/perf/{tsc,ring}.c. Prints, in nanoseconds: the converted counter before a page
 * fault, the kernel's time stamp for that fault, the converted counter after it; then a span by the
 * clock, at least and at most, and the same span by the counter. Or "unknown". */
#include <inttypes.h>
#include <stdio.h>

#include "perf/ring.h"
#include "perf/tsc.h"
#include "sys/syscall.h"

int main(void)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_PAGE_FAULTS,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
                                   .exclude_kernel = 1};
    struct ring ring;
    int fd = (int)sys_call(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0 || ring_map(&ring, fd, 4 * ring_page_size()) < 0)
        return 1;
    struct tsc_conversion conversion = tsc_conversion_of(ring.page);
    if (!conversion.is_known)
        return puts("unknown") < 0;

    volatile char *page = sys_map_pages(1);
    uint64_t before = tsc_now(), stamp = 0;
    *page = 1;
    uint64_t after = tsc_now();
    ring_refresh(&ring);
    for (struct perf_event_header header; ring_peek(&ring, &header);
         ring_consume(&ring, header.size))
        if (header.type == PERF_RECORD_SAMPLE && ring_word(&ring, 2) == (uint64_t)page)
            stamp = ring_word(&ring, 1);

    uint64_t clock[4], ticks[2];
    for (int i = 0; i < 2; i++) {
        sys_sleep_ns(i * 100 * NS_PER_MS);
        clock[2 * i] = sys_clock_ns(CLOCK_MONOTONIC_RAW);
        ticks[i] = tsc_now();
        clock[2 * i + 1] = sys_clock_ns(CLOCK_MONOTONIC_RAW);
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
           tsc_to_ns(&conversion, before), stamp, tsc_to_ns(&conversion, after),
           clock[2] - clock[1], clock[3] - clock[0],
           tsc_to_ns(&conversion, ticks[1]) - tsc_to_ns(&conversion, ticks[0]));
    return 0;
}
