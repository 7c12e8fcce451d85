#include "tool/cmd/doctor/verify/workloads.h"

#include <pcshim.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/syscall.h"
#include "sys/text.h"
#include "tool/cmd/command.h"
#include "tool/cmd/doctor/verify/known_loop.h"

/* Lines this far apart are not fetched as each other's neighbours. */
enum { LINE_SPACING = 256 };

static uint64_t cpu_ns(void)
{
    return sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static char *must_map(size_t size, int flags)
{
    char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (memory == MAP_FAILED) {
        complain("cannot map %zu bytes: %s", size, strerror(errno));
        exit(EXIT_FAILURE);
    }
    return memory;
}

static void run_loop(uint64_t instructions)
{
    run_instructions((long)instructions);
}

static bool count_read_calls(uint64_t *count)
{
    char text[256];
    return file_read("/proc/thread-self/io", text, sizeof text) > 0 &&
           number_after(text, "syscr:", count);
}

static void run_regions(uint64_t instructions)
{
    uint64_t calls = instructions / LOOP_REGION_INSTRUCTIONS, reads_before, reads_after;
    bool can_tell = count_read_calls(&reads_before);
    for (uint64_t call = 0; call < calls; call++) {
        pcshim_region_begin(LOOP_REGION);
        run_instructions(LOOP_REGION_INSTRUCTIONS);
        pcshim_region_end(LOOP_REGION);
    }
    /* Registers leave a few reads: at the start, and in a guest after each context switch.
     * Without them there are two for each call. */
    if (can_tell && count_read_calls(&reads_after) && reads_after - reads_before < calls) {
        pcshim_region_begin(NO_CALLS_REGION);
        pcshim_region_end(NO_CALLS_REGION);
    }
}

/* Uses one page and gives it back each time, so that no huge page or fault-around saves a fault. */
static void run_faults(uint64_t faults)
{
    size_t size = (size_t)getpagesize();
    char *page = must_map(size, 0);
    for (uint64_t fault = 0; fault < faults; fault++) {
        *(volatile char *)page = 1;
        madvise(page, size, MADV_DONTNEED);
    }
}

/* Sleeps too, so that wall time reported as CPU time would show as wrong. */
static void run_spin(uint64_t ns)
{
    uint64_t end_ns = cpu_ns() + ns;
    usleep((useconds_t)(ns / NS_PER_US / 4));
    while (cpu_ns() < end_ns)
        run_instructions(100000);
}

/* x86 counts the misses of the L2 or L3, which may hold the whole set. Arm counts the L1's. */
static void evict(const char *memory __attribute__((unused)),
                  uint64_t lines __attribute__((unused)))
{
#ifdef __x86_64__
    for (uint64_t line = 0; line < lines; line++)
        __builtin_ia32_clflush(memory + line * LINE_SPACING);
    __builtin_ia32_mfence();
#endif
}

/* lines is a power of two, so this generator visits each before any again, in an order that no
 * prefetcher follows. The memory holds zeros: adding one makes each load wait for the last. */
static void walk(const char *region, uint64_t lines, uint64_t loads)
{
    char *memory = must_map(lines * LINE_SPACING, MAP_POPULATE);
    evict(memory, lines);
    uint64_t line = 0;
    pcshim_region_begin(region);
    for (uint64_t load = 0; load < loads; load++) {
        uint64_t zero = *(volatile unsigned char *)(memory + line * LINE_SPACING);
        line = (line * 1664525 + 1013904223 + zero) & (lines - 1);
    }
    pcshim_region_end(region);
    munmap(memory, lines * LINE_SPACING);
}

static void run_walks(uint64_t loads)
{
    walk(SMALL_SET_REGION, SMALL_SET_LINES, loads);
    walk(LARGE_SET_REGION, loads, loads);
}

struct job {
    void (*run)(uint64_t size);
    uint64_t size;
};

static void *work(void *argument)
{
    const struct job *job = argument;
    prctl(PR_SET_NAME, WORKLOAD_THREAD);
    job->run(job->size);
    return NULL;
}

static bool job_parse(struct job *job, const char *request)
{
    static const struct {
        const char *prefix;
        void (*run)(uint64_t size);
    } workloads[] = {{"loop:", run_loop},
                     {"regions:", run_regions},
                     {"faults:", run_faults},
                     {"spin:", run_spin},
                     {"walks:", run_walks}};
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        const char *size = after_prefix(request, workloads[i].prefix);
        job->run = workloads[i].run;
        if (size)
            return parse_unsigned(size, &job->size) && job->size >= 2 && job->size < 1ULL << 40;
    }
    return false;
}

/* In a thread of its own, whose row holds nothing of the program's start. */
int workload_run(const char *request)
{
    struct job job;
    if (!job_parse(&job, request)) {
        complain("there is no workload '%s'. --workload is for --verify's own use", request);
        return EXIT_BAD_CALL;
    }
    pthread_t thread;
    int error = pthread_create(&thread, NULL, work, &job);
    if (error) {
        complain("cannot start a thread: %s", strerror(error));
        return EXIT_FAILURE;
    }
    pthread_join(thread, NULL);
    return 0;
}

uint64_t instructions_that_take(uint64_t ns)
{
    enum { ROUND = 10000000 };
    uint64_t shortest_ns = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t start_ns = cpu_ns();
        run_instructions(ROUND);
        uint64_t taken_ns = cpu_ns() - start_ns;
        shortest_ns = MIN_OF(shortest_ns, taken_ns);
    }
    /* A coarse clock may have seen nothing. No CPU runs the loop at over 20 instructions a ns. */
    return ROUND * (1 + ns / MAX_OF(shortest_ns, ROUND / 20));
}
