#include "perf/probes.h"

#include <sched.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "events/cores.h"
#include "perf/counter_open.h"

#define LONGEST_TICK_NS (10 * NS_PER_MS)

enum { MOST_COUNTERS = 40 };

bool run_on_core(const struct pmu *core)
{
    char list[512];
    if (pmu_read(core, list, sizeof list, "cpus") <= 0)
        return true;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    const char *cursor = list;
    for (unsigned first, last; range_next(&cursor, &first, &last);)
        for (unsigned cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

static void spin(uint64_t ns)
{
    uint64_t end = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
    for (int round = 0; round < 10000 && sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end; round++)
        for (volatile int i = 0; i < 20000; i++)
            ;
}

/* Opens in user mode, or else in whatever form this PMU takes. */
static int open_somehow(struct perf_event_attr attr, const struct pmu *hybrid_core, int leader)
{
    attr.size = sizeof attr;
    attr.read_format = COUNTERS_READ_FORMAT;
    attr.exclude_kernel = attr.exclude_guest = 1;
    if (hybrid_core)
        attr_aim_at_core(&attr, hybrid_core);
    int fd = sys_perf_open(&attr, 0, leader);
    if (fd == -ENOENT && hybrid_core && arm_translate_generic(&attr, hybrid_core->sysfs))
        fd = sys_perf_open(&attr, 0, leader);
    attr.exclude_kernel = attr.exclude_guest = 0;
    int unfiltered = fd == -EINVAL ? sys_perf_open(&attr, 0, leader) : -1;
    return unfiltered >= 0 ? unfiltered : fd;
}

/* The events with counters of their own come first. Instructions then fill the rest, except on
 * RISC-V, where each must differ. */
static struct perf_event_attr candidate(int index)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE, .config = (unsigned)index};
    if (!HAS_RISCV_QUIRKS) {
        static const uint8_t first[] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES};
        attr.config = index < (int)COUNT_OF(first) ? first[index] : PERF_COUNT_HW_INSTRUCTIONS;
    } else if (index >= PERF_COUNT_HW_MAX) {
        unsigned cache = (unsigned)index - PERF_COUNT_HW_MAX;
        attr.type = PERF_TYPE_HW_CACHE;
        attr.config = cache / 4 | (cache & 1) << 8 | (cache >> 1 & 1) << 16;
    }
    return attr;
}

static int open_candidates(int *fds, const struct pmu *hybrid_core, bool as_group)
{
    int count = 0;
    for (int index = 0; index < MOST_COUNTERS; index++) {
        struct perf_event_attr attr = candidate(index);
        attr.pinned = !as_group;
        /* Arm's driver leaves a disabled leader out of its sum, unless it is to start at exec. */
        attr.disabled = attr.enable_on_exec = as_group && count == 0;
        fds[count] = open_somehow(attr, hybrid_core, as_group && count ? fds[0] : -1);
        if (fds[count] >= 0)
            count++;
    }
    return count;
}

struct capacity measure_capacity(const struct pmu *hybrid_core)
{
    int fds[MOST_COUNTERS];
    struct capacity capacity = {.offered = open_candidates(fds, hybrid_core, true)};
    for (int i = capacity.offered; i-- > 0;)
        close(fds[i]);
    int count = open_candidates(fds, hybrid_core, false);
    spin(NS_PER_MS);
    for (int i = 0; i < count; i++) {
        struct group_reading reading;
        if (read(fds[i], &reading, sizeof reading) > 0 && reading.running_ns > 0) {
            capacity.running++;
            if (reading.values[0] > 0 || HAS_RISCV_QUIRKS) /* there, a miss may not come */
                capacity.counting++;
        }
    }
    while (count > 0)
        close(fds[--count]);
    /* Events that these have displaced stay off for up to a tick, and their counters would look
     * free. */
    if (capacity.running)
        spin(LONGEST_TICK_NS + NS_PER_MS);
    return capacity;
}

/* Maps the event's first page and this many more, does some work, and copies the first page. */
static int watch_page(int fd, size_t data_pages, uint64_t work_ns,
                      struct perf_event_mmap_page *copy)
{
    if (fd < 0)
        return -fd;
    size_t size = (1 + data_pages) * (size_t)sysconf(_SC_PAGESIZE);
    const struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    int error = page == MAP_FAILED ? errno : 0;
    if (page != MAP_FAILED) {
        spin(work_ns);
        *copy = *page;
        munmap((void *)page, size);
    }
    close(fd);
    return error;
}

struct user_reads measure_user_reads(const struct pmu *core, const struct pmu *hybrid_core)
{
    struct perf_event_attr attr = {.config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = 1};
    if (core && pmu_is_arm(core))
        pmu_set_term(core, &attr, span_of("rdpmc"), 1);
    struct perf_event_mmap_page page = {0};
    watch_page(open_somehow(attr, hybrid_core, -1), 0, 0, &page);
    return (struct user_reads){page.cap_user_rdpmc && page.index, page.pmc_width};
}

int measure_sampling(uint32_t type, uint64_t config, const struct pmu *hybrid_core)
{
    struct perf_event_attr attr = {
        .type = type, .config = config, .sample_period = 200000, .sample_type = PERF_SAMPLE_IP};
    struct perf_event_mmap_page page = {0};
    int error = watch_page(open_somehow(attr, hybrid_core, -1), 1, 12 * NS_PER_MS, &page);
    if (error)
        return error;
    return page.data_head ? 0 : ENODATA;
}

void describe_x86_pmu(struct text *out __attribute__((unused)))
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;
    if (__get_cpuid(0xa, &eax, &ebx, &ecx, &edx) && (eax & 0xff)) {
        text_format(out, ", version %u, %u general and %u fixed counters, %u bits wide", eax & 0xff,
                    eax >> 8 & 0xff, edx & 0x1f, eax >> 16 & 0xff);
    } else if (__get_cpuid(0x80000022, &eax, &ebx, &ecx, &edx) && (eax & 1)) {
        text_format(out, ", version 2, %u counters, 48 bits wide", ebx & 0xf);
    } else if (__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && (ecx >> 23 & 1)) {
        text_put(out, ", version 1, 6 counters, 48 bits wide");
    }
#endif
}
