/* The reader, against a kernel and an x86 PMU that the test plays: a file stands for each event,
 * with its page first and then what read(2) is to give, and a signal handler carries out rdpmc. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "perf/counter_open.h"
#include "perf/user_read.h"
#include "unit.h"

START_TEST(page_has_the_kernels_layout)
{
#define SAME_PLACE(field)                                 \
    ck_assert_uint_eq(offsetof(struct event_page, field), \
                      offsetof(struct perf_event_mmap_page, field))
    SAME_PLACE(lock);
    SAME_PLACE(index);
    SAME_PLACE(offset);
    SAME_PLACE(time_running);
    SAME_PLACE(pmc_width);
    SAME_PLACE(time_mult);
    SAME_PLACE(time_zero);
    struct perf_event_mmap_page page = {0};
    page.cap_user_rdpmc = 1;
    ck_assert_uint_eq(page.capabilities, PAGE_CAN_READ);
    page.cap_user_time = page.cap_user_time_zero = 1;
    ck_assert_uint_eq(page.capabilities, PAGE_CAN_READ | PAGE_CLOCK);
}

static uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

START_TEST(clock_is_the_monotonic_one)
{
    uint64_t before = monotonic_ns(), ours = user_clock_ns();
    ck_assert(before <= ours && ours <= monotonic_ns());
}

#ifdef __x86_64__

enum { PAGE = 4096, FIXED_COUNTER = 1 << 30, START = 1000000 };

static struct event_page *pages[2];
static uint64_t registers[2], reading[8];
static volatile int traps, interruptions;
static struct counters *counters;
static struct user_reader *reader;
static off_t replies_end;

static void carry_out_rdpmc(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *cpu = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t value = registers[(uint32_t)cpu[REG_RCX] == FIXED_COUNTER];
    if (interruptions && interruptions--) {
        pages[0]->lock += 2;
        value = 12345;
    }
    cpu[REG_RAX] = (uint32_t)value;
    cpu[REG_RDX] = (greg_t)(value >> 32);
    cpu[REG_RIP] += 2;
    traps++;
}

/* The kernel starts a counter below zero, in 48 bits. */
static void set_counts(uint64_t first, uint64_t second)
{
    registers[0] = (first - START) & ((UINT64_C(1) << 48) - 1);
    registers[1] = (second - START) & ((UINT64_C(1) << 48) - 1);
}

static void reply(uint64_t time_ns, uint64_t first, uint64_t second)
{
    struct group_reading words = {2, time_ns, time_ns / 2, {first, second}};
    replies_end += pwrite(counters->open->fd.number, &words, sizeof words, replies_end);
}

static bool all_replies_were_read(void)
{
    return lseek(counters->open->fd.number, 0, SEEK_CUR) == replies_end;
}

static bool set_up(uint64_t capabilities)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = carry_out_rdpmc, .sa_flags = SA_SIGINFO},
              NULL);
    if (!cpu_counter(1, reading) || !traps) {
        puts("skipped: this machine lets everybody use rdpmc, so the test cannot play it");
        return false;
    }
    static struct event_set set = {.count = 2, .events = {{.hardware = true}, {.hardware = true}}};
    counters = calloc(1, sizeof *counters + 2 * sizeof(struct counter));
    counters->open_count = counters->open[0].group_size = 2;
    for (int i = 0; i < 2; i++) {
        int fd = memfd_create("event", 0);
        ck_assert(ftruncate(fd, PAGE) == 0 && (replies_end = lseek(fd, 0, SEEK_END)) == PAGE);
        pages[i] = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        *pages[i] = (struct event_page){.index = i ? FIXED_COUNTER + 1 : 1,
                                        .offset = START,
                                        .capabilities = capabilities,
                                        .pmc_width = 48,
                                        .time_shift = 31,
                                        .time_mult = 1U << 30};
        counters->open[i].event = (uint8_t)i;
        kept_fd_adopt(&counters->open[i].fd, fd, KEPT_FILE);
    }
    reader = calloc(1, user_reader_size(counters));
    user_reader_open(reader, counters, &set, false);
    set_counts(15, 25);
    reply(0, 10, 20);
    reply(0, 20, 30);
    return true;
}

static struct count expect_counts(uint64_t first, uint64_t second)
{
    ck_assert(user_reader_take(reader, ALL_EVENTS, READ_OWN, reading));
    ck_assert_uint_eq(user_reader_count(reader, reading, 0).value, first);
    ck_assert_uint_eq(user_reader_count(reader, reading, 1).value, second);
    ck_assert(all_replies_were_read());
    return user_reader_count(reader, reading, 0);
}

START_TEST(registers_and_the_pages_clock_need_no_system_call)
{
    if (!set_up(PAGE_CAN_READ | PAGE_CLOCK))
        return;
    expect_counts(15, 25);
    ck_assert_ptr_nonnull(user_reader_quick_pages(reader));
    set_counts(START + 7, UINT64_C(1) << 40);
    pages[0]->time_enabled = 500;
    pages[0]->time_zero = 9;
    interruptions = 2;
    uint64_t before = cpu_ticks() / 2;
    struct count count = expect_counts(START + 7, UINT64_C(1) << 40);
    ck_assert(before + 9 <= reading[SLOT_WALL] && reading[SLOT_WALL] <= cpu_ticks() / 2 + 9);
    ck_assert(count.running_ns >= before && count.enabled_ns == count.running_ns + 500);

    pages[1]->index = 0;
    reply(0, 40, 50);
    expect_counts(40, 50);
}

START_TEST(without_a_clock_the_kernel_is_asked_once_for_each_change_of_the_page)
{
    if (!set_up(PAGE_CAN_READ))
        return;
    reply(8000, 21, 31);
    uint64_t before = monotonic_ns();
    ck_assert_uint_eq(expect_counts(21, 31).enabled_ns, 8000);
    usleep(2000);
    set_counts(100, 200);
    struct count count = expect_counts(100, 200);
    ck_assert_uint_ge(count.enabled_ns, 8000 + 2 * NS_PER_MS);
    ck_assert_uint_le(count.enabled_ns, 8000 + monotonic_ns() - before);
    ck_assert_uint_eq(count.enabled_ns - count.running_ns, 4000);

    pages[0]->lock += 2;
    reply(9000, 300, 400);
    ck_assert_uint_eq(expect_counts(300, 400).enabled_ns, 9000);
}

START_TEST(registers_that_disagree_with_the_kernel_are_never_used)
{
    if (!set_up(PAGE_CAN_READ | PAGE_CLOCK))
        return;
    set_counts(15, 31);
    reply(0, 22, 32);
    expect_counts(22, 32);
    reply(0, 23, 33);
    expect_counts(23, 33);
    ck_assert_ptr_null(user_reader_quick_pages(reader));
}

#define X86_TESTS                                                             \
    , registers_and_the_pages_clock_need_no_system_call,                      \
        without_a_clock_the_kernel_is_asked_once_for_each_change_of_the_page, \
        registers_that_disagree_with_the_kernel_are_never_used
#else
#define X86_TESTS
#endif

UNIT_MAIN("user_read", page_has_the_kernels_layout, clock_is_the_monotonic_one X86_TESTS)
