#include "record/sampling.h"

#include <errno.h>

#define NDEBUG /* utlist's assertions could abort the host */
#include <utlist.h>

#include "record/perf_sample.h"
#include "record/tally.h"

#define SHORTEST_TICK_NS NS_PER_MS
#define LONGEST_TICK_NS (100 * NS_PER_MS)
#define BUSY_FOR_NS (500 * NS_PER_MS) /* after a sample */
#define ACCOUNT_EVERY_NS NS_PER_S     /* for a process that is killed */

enum { RESIZES_PER_TICK = 8, MOST_HASTE = 4 };

#define FOR_EACH_WITH_RING(thread, sampling)                                          \
    for (struct sampled *thread = (sampling)->threads; thread; thread = thread->next) \
        if (thread->source.ring.page)

static void note_unwatched(struct sampling *sampling, uint64_t since_ns)
{
    if (!sampling->unwatched_ns)
        sampling->unwatched_ns = since_ns;
}

static void write_losses(struct sampling *sampling, struct sampled *thread, uint64_t total,
                         uint64_t now_ns)
{
    if (total <= thread->lost_written)
        return;
    perf_put_lost(sampling->writer(sampling), thread->tid, total - thread->lost_written, now_ns);
    thread->lost_written = total;
    note_unwatched(sampling, now_ns);
}

/* Returns how many bytes were waiting. */
static size_t drain(struct sampling *sampling, struct sampled *thread, uint64_t now_ns)
{
    struct ring *ring = &thread->source.ring;
    size_t waiting = ring_refresh(ring);
    for (struct perf_event_header header; ring_peek(ring, &header);
         ring_consume(ring, header.size)) {
        if (header.type == PERF_RECORD_SAMPLE) {
            perf_put_sample(sampling->writer(sampling), ring, header, &sampling->sampler.attr);
            thread->busy_until_ns = now_ns + BUSY_FOR_NS;
            sampling->has_samples = true;
        } else if (header.type == PERF_RECORD_LOST) {
            thread->lost_by_ring += ring_word(ring, 2);
            write_losses(sampling, thread, thread->lost_by_ring, now_ns);
        } else if (header.type == PERF_RECORD_MMAP2) {
            perf_put_mapping_from_ring(sampling->writer(sampling), sampling->mappings, ring,
                                       header.size);
        } else if (header.type != PERF_RECORD_FORK && header.type != PERF_RECORD_EXIT) {
            perf_put_from_ring(sampling->writer(sampling), ring, header.size);
        }
    }
    return waiting;
}

static void write_gain(struct sampling *sampling, const struct sampled *thread, struct count gain,
                       uint64_t now_ns)
{
    if (gain.enabled_ns)
        perf_put_gain(sampling->writer(sampling), thread->tid, &gain, now_ns);
}

static void write_account(struct sampling *sampling, struct sampled *thread, uint64_t now_ns)
{
    struct sample_account account = sample_source_account(&thread->source);
    write_losses(sampling, thread, account.lost, now_ns);
    thread->next_account_ns = now_ns + ACCOUNT_EVERY_NS;
    if (account.evicted)
        sampling->refused(sampling, thread->tid, EBUSY);
    struct count gain = count_since(&thread->count_written, &account.count);
    if (!sampler_may_miss_time(&sampling->sampler))
        gain.running_ns = gain.enabled_ns;
    write_gain(sampling, thread, gain, now_ns);
    thread->count_written = account.count;
}

void sampling_drain_to_the_end(struct sampling *sampling, struct sampled *thread, uint64_t now_ns)
{
    drain(sampling, thread, now_ns);
    if (thread->busy_until_ns || sampling->sampler.event->hardware)
        write_account(sampling, thread, now_ns);
}

/* Only the time since the last pause is judged. */
void sampling_note_stop(struct sampling *sampling, struct sampled *thread, uint64_t now_ns)
{
    if (*sampling->paused)
        return;
    uint64_t seen_ns = sample_source_account(&thread->source).count.enabled_ns;
    uint64_t missed_ns = growth(thread->cpu_excused_ns + seen_ns, sibling_cpu_ns(thread->tid));
    write_gain(sampling, thread, (struct count){.enabled_ns = missed_ns}, now_ns);
    thread->cpu_excused_ns += missed_ns;
}

static void close_ring(struct sampling *sampling, struct sampled *thread, uint64_t now_ns)
{
    sampling_drain_to_the_end(sampling, thread, now_ns);
    sampling->budget.used -= budget_cost(&sampling->budget, thread->source.ring.size);
    sample_source_close(&thread->source);
    thread->lost_by_ring = thread->lost_written = 0;
    thread->count_written = (struct count){0};
}

/* Halves the size while the kernel refuses to lock it, and so learns the real limit. */
static int open_ring(struct sampling *sampling, struct sampled *thread, size_t size)
{
    struct budget *budget = &sampling->budget;
    int result = -ENOBUFS;
    for (; result == -ENOBUFS && size >= budget->smallest; size /= 2) {
        struct sample_target target = {thread->tid, size, budget_stack_size(budget, size),
                                       *sampling->paused};
        result = sample_source_open(&thread->source, &sampling->sampler, target);
        if (result == 0)
            budget->used += budget_cost(budget, size);
        else if (result == -ENOBUFS)
            budget->limit = MIN_OF(budget->limit, budget->used + size);
    }
    thread->cpu_excused_ns = sibling_cpu_ns(thread->tid);
    return result;
}

static void tell_if_refused(struct sampling *sampling, const struct sampled *thread, int result)
{
    if (result < 0 && result != -ESRCH)
        sampling->refused(sampling, thread->tid, -result);
}

/* The event is opened anew, since mapping a second ring for one waits for an RCU grace period. */
static void resize(struct sampling *sampling, struct sampled *thread, size_t size, uint64_t now_ns)
{
    note_unwatched(sampling, now_ns);
    close_ring(sampling, thread, now_ns);
    tell_if_refused(sampling, thread, open_ring(sampling, thread, size));
}

/* Shrinks the ring that most exceeds its due. False if none does. */
static bool shrink_one(struct sampling *sampling, size_t busy_size, uint64_t now_ns)
{
    struct sampled *worst = NULL;
    size_t worst_due = 0, worst_excess = 0;
    FOR_EACH_WITH_RING(thread, sampling) {
        size_t due = now_ns < thread->busy_until_ns ? busy_size : sampling->budget.smallest;
        if (growth(due, thread->source.ring.size) > worst_excess) {
            worst = thread;
            worst_due = due;
            worst_excess = thread->source.ring.size - due;
        }
    }
    if (worst)
        resize(sampling, worst, worst_due, now_ns);
    return worst;
}

/* Never with a single thread: its next open() must not find the lowest descriptor taken. */
static void rebalance(struct sampling *sampling, size_t busy, size_t idle, uint64_t now_ns)
{
    const struct budget *budget = &sampling->budget;
    size_t due = budget_size_for_busy_thread(budget, busy, idle);
    int resizes = busy + idle < 2 || *sampling->may_not_open ? 0 : RESIZES_PER_TICK;
    FOR_EACH_WITH_RING(thread, sampling) {
        size_t lacking = growth(thread->source.ring.size, due);
        if (now_ns >= thread->busy_until_ns || lacking == 0)
            continue;
        while (budget->used + lacking > budget->limit && resizes > 0 &&
               shrink_one(sampling, due, now_ns))
            resizes--;
        if (budget->used + lacking <= budget->limit && resizes > 0) {
            resizes--;
            resize(sampling, thread, due, now_ns);
        }
    }
}

void sampling_add(struct sampling *sampling, struct sampled *thread, pid_t tid, uint64_t now_ns)
{
    const struct budget *budget = &sampling->budget;
    thread->tid = tid;
    DL_APPEND(sampling->threads, thread);
    if (*sampling->paused)
        note_unwatched(sampling, now_ns);
    if (*sampling->may_not_open) {
        sampling->refused(sampling, tid, EPERM);
        return;
    }
    if (budget->used + budget_cost(budget, budget->smallest) > budget->limit)
        shrink_one(sampling, budget->largest, now_ns);
    int result = open_ring(sampling, thread, budget_size_for_new_thread(budget));
    if (result == -ENOBUFS && shrink_one(sampling, budget->smallest, now_ns))
        result = open_ring(sampling, thread, budget->smallest);
    tell_if_refused(sampling, thread, result);
}

void sampling_remove(struct sampling *sampling, struct sampled *thread, uint64_t now_ns)
{
    struct budget *budget = &sampling->budget;
    if (thread->source.ring.page) {
        close_ring(sampling, thread, now_ns);
        budget->wasted_in_a_row = thread->busy_until_ns ? 0 : budget->wasted_in_a_row + 1;
    }
    DL_DELETE(sampling->threads, thread);
}

uint64_t sampling_tick(struct sampling *sampling, uint64_t now_ns)
{
    const struct budget *budget = &sampling->budget;
    uint64_t interval = budget_drain_interval_ns(budget, budget_size_for_new_thread(budget));
    interval = MIN_OF(interval, LONGEST_TICK_NS);
    size_t rings = 0, busy = 0, most_eighths = 0;
    FOR_EACH_WITH_RING(thread, sampling) {
        size_t size = thread->source.ring.size;
        size_t eighths = 8 * drain(sampling, thread, now_ns) / size;
        uint64_t own_interval = budget_drain_interval_ns(budget, size);
        most_eighths = MAX_OF(most_eighths, eighths);
        interval = MIN_OF(interval, own_interval);
        rings++;
        if (now_ns >= thread->busy_until_ns)
            continue;
        busy++;
        if (sampler_may_miss_time(&sampling->sampler) && now_ns >= thread->next_account_ns)
            write_account(sampling, thread, now_ns);
    }
    rebalance(sampling, busy, rings - busy, now_ns);
    if (most_eighths >= 5 && sampling->haste < MOST_HASTE)
        sampling->haste++;
    else if (most_eighths < 2 && sampling->haste > 0)
        sampling->haste--;
    return MAX_OF(interval >> sampling->haste, SHORTEST_TICK_NS);
}

/* A disabled event reports no mappings. */
void sampling_apply_pause(struct sampling *sampling, uint64_t now_ns)
{
    if (*sampling->paused)
        note_unwatched(sampling, now_ns);
    FOR_EACH_WITH_RING(thread, sampling) {
        sample_source_set_paused(&thread->source, *sampling->paused);
        if (!*sampling->paused)
            thread->cpu_excused_ns = sibling_cpu_ns(thread->tid);
    }
}

void sampling_close_rings(struct sampling *sampling, uint64_t now_ns)
{
    FOR_EACH_WITH_RING(thread, sampling)
        close_ring(sampling, thread, now_ns);
}

void sampling_forget_threads(struct sampling *sampling)
{
    sampling->threads = NULL;
    sampling->budget.used = 0;
    sampling->unwatched_ns = 0;
    sampling->has_samples = false;
}
