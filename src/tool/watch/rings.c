#include "tool/watch/rings.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/sysinfo.h>

#include "record/budget.h"
#include "tool/base/clock.h"
#include "tool/watch/jit_files.h"

enum {
    /* The watcher has other work too, so a ring holds this many times what a shim's would. */
    RESERVE = 4,
    /* Each rank of a job may have its own pcrun, and keeps to its own CPUs. */
    OTHER_RANKS_RING_SIZE = 32 * 1024,
    WAKE_SHARE = 4,
    SAMPLE_TIME_WORD = 3,
};

struct cpu_ring {
    struct sample_source source;
    struct family_target target;
    struct perf_event_header next; /* its oldest record, and that one's time or NEVER */
    uint64_t next_ns;
};

struct timed_notice {
    pid_t pid;
    struct notice notice;
};

struct rings {
    const struct sampler *sampler;
    struct sample_files *files;
    struct cpu_ring *cpus;
    size_t cpu_count;
    struct sample_source *others; /* for each added thread, one for each CPU */
    size_t other_count, kept_count;
    struct timed_notice *notices;
    size_t notice_count;
    uint64_t lost;
    struct count count_written;
};

/* Halves the size while the kernel refuses to lock it. */
static int open_cpu(struct cpu_ring *cpu, const struct sampler *sampler,
                    const struct budget *budget, size_t size)
{
    int result = -EPERM;
    for (; result == -EPERM && size >= budget->smallest; size /= 2) {
        cpu->target.stack_size = budget_stack_size(budget, size);
        cpu->target.wakeup_size = (uint32_t)(size / WAKE_SHARE);
        result = sample_source_open_family(&cpu->source, sampler, cpu->target);
        if (result < 0)
            return result;
        result = ring_map(&cpu->source.ring, sample_source_fd(&cpu->source), size);
        if (result < 0)
            sample_source_close(&cpu->source);
    }
    return result == -EPERM ? -ENOBUFS : result;
}

static int open_cpus(struct rings *rings, bool is_one_rank)
{
    struct budget budget;
    budget_start(&budget, rings->sampler);
    cpu_set_t own;
    is_one_rank &= sched_getaffinity(0, sizeof own, &own) == 0;
    size_t sharers = (size_t)(is_one_rank ? CPU_COUNT(&own) : get_nprocs());
    size_t share = MAX_OF(growth(budget.smallest, budget.limit / sharers), budget.smallest);
    size_t size = power_of_two_below(MIN_OF(share, RESERVE * budget.largest));
    for (int number = 0, count = get_nprocs_conf(); number < count; number++) {
        struct cpu_ring cpu = {.target.cpu = number};
        bool is_others = is_one_rank && !CPU_ISSET((size_t)number, &own);
        int result = open_cpu(&cpu, rings->sampler, &budget,
                              is_others ? MAX_OF(OTHER_RANKS_RING_SIZE, budget.smallest) : size);
        if (result == 0)
            APPEND_TO(rings->cpus, rings->cpu_count) = cpu;
        else if (result != -ENODEV) /* it is offline */
            return result;
    }
    return 0;
}

struct rings *rings_open(const struct watch *watch, const struct roster *roster, int poller,
                         struct text *why)
{
    struct rings *rings = must_alloc(1, sizeof *rings);
    rings->sampler = watch->sampler;
    rings->files = sample_files_create(watch, roster);
    int result =
        open_cpus(rings, watch->writer->process->placement.launched && !watch->is_attached);
    if (result < 0) {
        text_format(why, "cannot sample: %s", sampling_refusal_text(-result));
        rings_close(rings);
        return NULL;
    }
    for (struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++)
        epoll_ctl(poller, EPOLL_CTL_ADD, sample_source_fd(&cpu->source),
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return rings;
}

int rings_add_thread(struct rings *rings, pid_t tid)
{
    for (const struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++) {
        struct family_target target = cpu->target;
        struct sample_source source;
        target.tid = tid;
        target.ring_owner = &cpu->source;
        int result = sample_source_open_family(&source, rings->sampler, target);
        if (result < 0)
            return result == -ESRCH ? 0 : result;
        APPEND_TO(rings->others, rings->other_count) = source;
    }
    return 0;
}

void rings_drop_threads(struct rings *rings)
{
    while (rings->other_count > rings->kept_count)
        sample_source_close(&rings->others[--rings->other_count]);
}

void rings_keep_threads(struct rings *rings)
{
    rings->kept_count = rings->other_count;
}

void rings_take_notice(struct rings *rings, pid_t pid, const struct notice *notice)
{
    jit_files_note_folder(pid);
    APPEND_TO(rings->notices, rings->notice_count) = (struct timed_notice){pid, *notice};
}

bool rings_are_filling(struct rings *rings)
{
    enum { MANY_NOTICES = 1000 };
    for (struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++)
        if (cpu->source.ring.page &&
            ring_refresh(&cpu->source.ring) > cpu->source.ring.size / WAKE_SHARE / 2)
            return true;
    return rings->notice_count > MANY_NOTICES;
}

static void peek(struct cpu_ring *cpu)
{
    struct ring *ring = &cpu->source.ring;
    cpu->next_ns = NEVER;
    if (ring_peek(ring, &cpu->next))
        cpu->next_ns = ring_word(ring, cpu->next.type == PERF_RECORD_SAMPLE
                                           ? SAMPLE_TIME_WORD
                                           : cpu->next.size / sizeof(uint64_t) - 2);
}

static struct cpu_ring *earliest_cpu(const struct rings *rings)
{
    struct cpu_ring *earliest = rings->cpus;
    for (struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++)
        if (cpu->next_ns < earliest->next_ns)
            earliest = cpu;
    return earliest;
}

static void take_record(struct rings *rings, struct cpu_ring *cpu)
{
    struct ring *ring = &cpu->source.ring;
    if (cpu->next.type == PERF_RECORD_LOST)
        rings->lost += ring_word(ring, 2);
    sample_files_take(rings->files, ring, cpu->next, cpu->next_ns);
    ring_consume(ring, cpu->next.size);
    peek(cpu);
}

static int by_time(const void *left, const void *right)
{
    const struct timed_notice *a = left, *b = right;
    return ORDER_OF(a->notice.kernel_ns, b->notice.kernel_ns);
}

/* In order of time, since a process may fork on one CPU, call exec on another, and run on a third.
 * Each of those records is in its ring before the next one's time. */
void rings_drain(struct rings *rings, uint64_t until_ns)
{
    if (rings->notice_count)
        qsort(rings->notices, rings->notice_count, sizeof *rings->notices, by_time);
    for (struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++) {
        if (cpu->source.ring.page)
            ring_refresh(&cpu->source.ring);
        peek(cpu);
    }
    size_t taken = 0;
    for (;;) {
        struct cpu_ring *cpu = earliest_cpu(rings);
        const struct timed_notice *first =
            taken < rings->notice_count ? &rings->notices[taken] : NULL;
        if (first && first->notice.kernel_ns < MIN_OF(cpu->next_ns, until_ns)) {
            sample_files_note(rings->files, first->pid, &first->notice);
            taken++;
        } else if (cpu->next_ns < until_ns) {
            take_record(rings, cpu);
        } else {
            break;
        }
    }
    rings->notice_count -= taken;
    if (taken)
        memmove(rings->notices, rings->notices + taken,
                rings->notice_count * sizeof *rings->notices);
}

/* A family's event for each CPU is enabled all the time, and runs only there. */
static void add_family(struct sample_account *sum, const struct sample_source *first, size_t count,
                       size_t stride)
{
    uint64_t enabled_ns = 0;
    for (size_t i = 0; i < count; i++) {
        struct sample_account account =
            sample_source_account((const void *)((const char *)first + i * stride));
        sum->lost += account.lost;
        sum->count.value += account.count.value;
        sum->count.running_ns += account.count.running_ns;
        enabled_ns = MAX_OF(enabled_ns, account.count.enabled_ns);
    }
    sum->count.enabled_ns += enabled_ns;
}

void rings_write_account(struct rings *rings, uint64_t cpu_ns)
{
    struct sample_account sum = {0};
    add_family(&sum, &rings->cpus->source, rings->cpu_count, sizeof *rings->cpus);
    for (size_t at = 0; at < rings->other_count; at += rings->cpu_count)
        add_family(&sum, rings->others + at, MIN_OF(rings->cpu_count, rings->other_count - at),
                   sizeof *rings->others);
    /* An inherited event that has lost its place shows that only by its clock. */
    if (rings->sampler->attr.pinned && sum.count.enabled_ns + HARMLESS_LAG_NS < cpu_ns / 10 * 9) {
        complain_unless_quiet("a thread is not sampled, and others may not be: %s",
                              sampling_refusal_text(EBUSY));
        sum.count.enabled_ns = cpu_ns;
    }
    struct count gain = count_since(&rings->count_written, &sum.count);
    if (!sampler_may_miss_time(rings->sampler) || gain.running_ns > gain.enabled_ns)
        gain.running_ns = gain.enabled_ns;
    sample_files_account(rings->files, growth(rings->lost, sum.lost), &gain, clock_kernel_ns());
    rings->lost = MAX_OF(rings->lost, sum.lost);
    rings->count_written = sum.count;
}

void rings_write(struct rings *rings)
{
    sample_files_write(rings->files, clock_kernel_ns());
}

void rings_map_again(struct rings *rings)
{
    for (struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++) {
        struct ring *ring = &cpu->source.ring, former = *ring;
        *ring = (struct ring){0};
        if (ring_map(ring, sample_source_fd(&cpu->source), former.size) == 0)
            ring->head = ring->tail = former.tail;
    }
}

void rings_close(struct rings *rings)
{
    rings->kept_count = 0;
    rings_drop_threads(rings);
    for (struct cpu_ring *cpu = rings->cpus; cpu < rings->cpus + rings->cpu_count; cpu++)
        sample_source_close(&cpu->source);
    sample_files_destroy(rings->files);
    free(rings->cpus);
    free(rings->others);
    free(rings->notices);
    free(rings);
}
