/* sampling.c: PCSHIM_SAMPLE. Each thread has an event and a ring, which the ticker drains. */
#include <sys/auxv.h>

#include "format/perf_sample.h"
#include "format/sample_setting.h"
#include "perf/forbidden.h"
#include "shim/collectors/sampling/budget.h"
#include "shim/collectors/sampling/perf_file.h"
#include "shim/core/collector.h"
#include "shim/core/log.h"
#include "shim/core/output.h"
#include "shim/core/ticker.h"
#include "sys/syscall.h"

#define SHORTEST_TICK_NS NS_PER_MS
#define LONGEST_TICK_NS (100 * NS_PER_MS)
#define LONGEST_UNWRITTEN_NS (200 * NS_PER_MS)
#define BUSY_FOR_NS (500 * NS_PER_MS) /* after a sample */
#define MAPPINGS_EVERY_NS (200 * NS_PER_MS)

enum { RESIZES_PER_TICK = 8, MOST_HASTE = 4 };

struct sampled {
    struct sample_source source;
    pid_t tid;
    uint64_t busy_until_ns;
    uint64_t lost_by_ring, lost_written;
};

/* Times are CLOCK_MONOTONIC, as in the samples. */
static struct sampling {
    struct budget budget;
    uint64_t stack_end;    /* above it lie the arguments and the environment */
    uint64_t unwatched_ns; /* since when a mapping may have gone unreported, or 0 */
    uint64_t next_scan_ns; /* of the mappings */
    uint64_t next_tick_ns, next_write_ns;
    unsigned haste; /* ticks come 2^haste times as often, since rings were filling up */
    bool has_file, has_samples, warned;
    struct sampler sampler;
    struct perf_file file;
} * state;

COLLECTOR(sampling);

static uint64_t now(void)
{
    return sys_clock_ns(CLOCK_MONOTONIC);
}

static struct sampled *sampled_of(struct thread *thread)
{
    struct sampled *sampled = *thread_state(thread, &sampling);
    return sampled && sampled->source.ring.page ? sampled : NULL;
}

#define FOR_EACH_SAMPLED(sampled) \
    FOR_EACH_THREAD(thread)       \
        for (struct sampled *sampled = sampled_of(thread); sampled; sampled = NULL)

/* Makes the file where there is none: at the start, in a child, and after an exec that failed. */
static struct perf_writer *writer(void)
{
    struct perf_file *file = &state->file;
    if (state->has_file)
        return &file->writer;
    state->has_file = true;
    if (!perf_file_create(file, ".perf"))
        return &file->writer;
    perf_put_stream_header(&file->writer, &state->sampler.attr, state->sampler.event->name,
                           &shim.process, shim.started_ns);
    FOR_EACH_THREAD(thread)
        perf_put_name(&file->writer, thread->identity.tid, thread->identity.name, 0);
    if (!state->sampler.attr.exclude_kernel)
        perf_put_kernel_mapping(&file->writer, &file->mappings);
    if (!perf_put_mappings(&file->writer, &file->mappings, 0))
        log_warn("/proc is not mounted, so samples will have no symbols");
    perf_file_spill(file);
    return &file->writer;
}

static void note_unwatched(uint64_t since_ns)
{
    if (!state->unwatched_ns)
        state->unwatched_ns = since_ns;
}

/* Not for the ticker: it opens files, and so takes the lowest free descriptor for a moment. */
static void catch_up_on_mappings(uint64_t now_ns)
{
    if (!state->unwatched_ns)
        return;
    perf_put_mappings(writer(), &state->file.mappings, state->unwatched_ns);
    state->unwatched_ns = shim.paused ? now_ns : 0;
    state->next_scan_ns = now_ns + MAPPINGS_EVERY_NS;
}

static void write_losses(struct sampled *sampled, uint64_t total, uint64_t now_ns)
{
    if (total <= sampled->lost_written)
        return;
    perf_put_lost(writer(), sampled->tid, total - sampled->lost_written, now_ns);
    sampled->lost_written = total;
    note_unwatched(now_ns);
}

/* Returns how many bytes were waiting. */
static size_t drain(struct sampled *sampled, uint64_t now_ns)
{
    struct ring *ring = &sampled->source.ring;
    size_t waiting = ring_refresh(ring);
    for (struct perf_event_header header; ring_peek(ring, &header);
         ring_consume(ring, header.size)) {
        if (header.type == PERF_RECORD_SAMPLE) {
            perf_put_sample(writer(), ring, header, &state->sampler.attr, state->stack_end);
            sampled->busy_until_ns = now_ns + BUSY_FOR_NS;
            state->has_samples = true;
        } else if (header.type == PERF_RECORD_LOST) {
            sampled->lost_by_ring += ring_word(ring, 2);
            write_losses(sampled, sampled->lost_by_ring, now_ns);
        } else if (header.type == PERF_RECORD_MMAP2) {
            perf_put_mapping_from_ring(writer(), &state->file.mappings, ring, header.size);
        } else if (header.type != PERF_RECORD_FORK && header.type != PERF_RECORD_EXIT) {
            perf_put_from_ring(writer(), ring, header.size);
        }
    }
    return waiting;
}

static void drain_to_the_end(struct sampled *sampled)
{
    uint64_t now_ns = now();
    drain(sampled, now_ns);
    if (sampled->busy_until_ns)
        write_losses(sampled, sample_source_lost(&sampled->source, &state->sampler), now_ns);
}

static void close_ring(struct sampled *sampled)
{
    drain_to_the_end(sampled);
    state->budget.used -= budget_cost(&state->budget, sampled->source.ring.size);
    sample_source_close(&sampled->source);
    sampled->lost_by_ring = sampled->lost_written = 0;
}

/* Halves the size while the kernel refuses to lock it, and so learns the real limit. */
static int open_ring(struct sampled *sampled, size_t size)
{
    struct budget *budget = &state->budget;
    int result = -ENOBUFS;
    for (; result == -ENOBUFS && size >= budget->smallest; size /= 2) {
        result = sample_source_open(&sampled->source, &state->sampler,
                                    (struct sample_target){sampled->tid, size,
                                                           budget_stack_size(budget, size),
                                                           shim.paused});
        if (result == 0)
            budget->used += budget_cost(budget, size);
        else if (result == -ENOBUFS)
            budget->limit = MIN_OF(budget->limit, budget->used + size);
    }
    return result;
}

static void warn_unsampled(const struct sampled *sampled, int error)
{
    if (error == 0 || error == -ESRCH || state->warned)
        return;
    state->warned = true;
    log_warn("thread %d of %s is not sampled, and others may not be: %s", sampled->tid,
             shim.process.program,
             shim.perf_forbidden ? PERF_FORBIDDEN_CAUSE
             : error == -ENOBUFS ? "no more memory may be locked. Raise 'ulimit -l'"
             : error == -EMFILE  ? "no descriptor is left. Raise 'ulimit -n'"
                                 : error_text(-error));
}

/* The event is opened anew, since mapping a second ring for one waits for an RCU grace period. */
static void resize(struct sampled *sampled, size_t size)
{
    note_unwatched(now());
    close_ring(sampled);
    warn_unsampled(sampled, open_ring(sampled, size));
}

/* Shrinks the ring that most exceeds its due. False if none does. */
static bool shrink_one(size_t busy_size, uint64_t now_ns)
{
    struct sampled *worst = NULL;
    size_t worst_due = 0, worst_excess = 0;
    FOR_EACH_SAMPLED(sampled)
    {
        size_t due = now_ns < sampled->busy_until_ns ? busy_size : state->budget.smallest;
        if (growth(due, sampled->source.ring.size) > worst_excess) {
            worst = sampled;
            worst_due = due;
            worst_excess = sampled->source.ring.size - due;
        }
    }
    if (worst)
        resize(worst, worst_due);
    return worst;
}

/* Never with a single thread: its next open() must not find the lowest descriptor taken. */
static void rebalance(size_t busy, size_t idle, uint64_t now_ns)
{
    const struct budget *budget = &state->budget;
    size_t due = budget_size_for_busy_thread(budget, busy, idle);
    int resizes = busy + idle < 2 || shim.perf_forbidden ? 0 : RESIZES_PER_TICK;
    FOR_EACH_SAMPLED(sampled)
    {
        size_t lacking = growth(sampled->source.ring.size, due);
        if (now_ns >= sampled->busy_until_ns || lacking == 0)
            continue;
        while (budget->used + lacking > budget->limit && resizes > 0 && shrink_one(due, now_ns))
            resizes--;
        if (budget->used + lacking <= budget->limit && resizes-- > 0)
            resize(sampled, due);
    }
}

static void thread_start(struct thread *thread)
{
    struct sampled *sampled = state->file.failed ? NULL : arena_alloc(&shim.arena, sizeof *sampled);
    if (!sampled)
        return;
    *thread_state(thread, &sampling) = sampled;
    sampled->tid = thread->identity.tid;
    uint64_t now_ns = now();
    if (sampled->tid != shim.process.pid) {
        perf_put_task(writer(), PERF_RECORD_FORK, sampled->tid, now_ns);
        perf_put_name(writer(), sampled->tid, thread->identity.name, now_ns);
    }
    if (shim.paused)
        note_unwatched(now_ns);
    if (shim.perf_forbidden) {
        warn_unsampled(sampled, -EPERM);
        return;
    }
    const struct budget *budget = &state->budget;
    if (budget->used + budget_cost(budget, budget->smallest) > budget->limit)
        shrink_one(budget->largest, now_ns);
    int result = open_ring(sampled, budget_size_for_new_thread(budget));
    if (result == -ENOBUFS && shrink_one(budget->smallest, now_ns))
        result = open_ring(sampled, budget->smallest);
    warn_unsampled(sampled, result);
    size_t size = sampled->source.ring.size;
    if (size && state->next_tick_ns > now_ns + 2 * budget_drain_interval_ns(budget, size)) {
        state->next_tick_ns = now_ns;
        ticker_wake();
    }
}

static void thread_row(struct thread *thread, enum row_end end)
{
    (void)end;
    struct sampled *sampled = sampled_of(thread);
    if (!sampled)
        return;
    drain_to_the_end(sampled);
    perf_put_name(writer(), sampled->tid, thread->identity.name, now());
}

static void thread_end(struct thread *thread)
{
    struct sampled *sampled = sampled_of(thread);
    if (sampled) {
        close_ring(sampled);
        state->budget.wasted_in_a_row =
            sampled->busy_until_ns ? 0 : state->budget.wasted_in_a_row + 1;
    }
    arena_free(&shim.arena, *thread_state(thread, &sampling), sizeof(struct sampled));
    *thread_state(thread, &sampling) = NULL;
}

static void close_all_rings(void)
{
    FOR_EACH_SAMPLED(sampled)
    close_ring(sampled);
}

static void write_if_due(uint64_t now_ns)
{
    if (now_ns < state->next_write_ns || state->file.writer.length == 0)
        return;
    /* This lets perf sort and let go of what came before. */
    struct perf_event_header round = {.type = RECORD_FINISHED_ROUND};
    perf_put_record(writer(), &round, sizeof round, NULL, 0, 0);
    perf_file_spill(&state->file);
    state->next_write_ns = now_ns + LONGEST_UNWRITTEN_NS;
}

static uint64_t tick(uint64_t unix_ns)
{
    if (state->file.failed) {
        close_all_rings();
        return UINT64_MAX;
    }
    uint64_t now_ns = unix_ns - shim.monotonic_to_unix_ns;
    uint64_t interval =
        budget_drain_interval_ns(&state->budget, budget_size_for_new_thread(&state->budget));
    interval = MIN_OF(interval, LONGEST_TICK_NS);
    size_t busy = 0, idle = 0, most_eighths = 0;
    FOR_EACH_SAMPLED(sampled)
    {
        size_t size = sampled->source.ring.size, eighths = 8 * drain(sampled, now_ns) / size;
        uint64_t own_interval = budget_drain_interval_ns(&state->budget, size);
        most_eighths = MAX_OF(most_eighths, eighths);
        interval = MIN_OF(interval, own_interval);
        (*(now_ns < sampled->busy_until_ns ? &busy : &idle))++;
    }
    rebalance(busy, idle, now_ns);
    write_if_due(now_ns);

    if (most_eighths >= 5 && state->haste < MOST_HASTE)
        state->haste++;
    else if (most_eighths < 2 && state->haste > 0)
        state->haste--;
    interval = MAX_OF(interval >> state->haste, SHORTEST_TICK_NS);
    state->next_tick_ns = now_ns + interval;
    return unix_ns + interval;
}

/* A disabled event reports no mappings. */
static void set_paused(bool paused)
{
    uint64_t now_ns = now();
    if (paused)
        note_unwatched(now_ns);
    else if (now_ns >= state->next_scan_ns)
        catch_up_on_mappings(now_ns);
    FOR_EACH_SAMPLED(sampled)
    sample_source_set_paused(&sampled->source, paused);
}

static void flush_samples(enum row_end end)
{
    if (end == END_SECCOMP)
        close_all_rings();
    /* What a shell or a forked child does before its exec need not take the pid's file name. */
    if (end == END_EXEC && !state->has_samples && !state->file.failed) {
        perf_file_remove(&state->file);
        state->has_file = false;
        return;
    }
    catch_up_on_mappings(now());
    perf_file_spill(&state->file);
}

static void forked(void)
{
    state->budget.used = 0;
    state->unwatched_ns = 0;
    state->has_file = state->has_samples = false;
    writer();
}

static bool choose_event(const struct sample_spec *spec, struct text *why)
{
    if (shim.perf_forbidden) {
        text_put(why, "cannot sample: " PERF_FORBIDDEN_CAUSE);
        return false;
    }
    if (!(state = arena_alloc(&shim.arena, sizeof *state))) {
        text_put(why, "cannot sample: out of memory");
        return false;
    }
    return sampler_prepare(&state->sampler, spec, shim.settings.sysfs, why) == SAMPLER_READY;
}

static bool start(void)
{
    if (recording_is_off(shim.settings.sample))
        return false;
    char storage[400];
    struct text message = TEXT_OVER(storage);
    struct sample_spec spec;
    if (!sample_setting_parse(&spec, shim.settings.sample, &message) ||
        !choose_event(&spec, &message)) {
        if (output_is_first() || shim.perf_forbidden)
            log_warn("PCSHIM_SAMPLE is ignored: %s", message.data);
        return false;
    }
    if (state->sampler.replaces_cycles && output_is_first())
        log_warn("sampling cpu-clock, since cycles cannot be sampled here");
    if (shim.settings.log == LOG_DEBUG) {
        attr_describe(&state->sampler.attr, &message);
        log_debug("sampling %s: %s", state->sampler.event->name, message.data);
    }
    budget_start(&state->budget, &state->sampler);
    state->stack_end = getauxval(AT_RANDOM);
    writer();
    return !state->file.failed;
}

COLLECTOR(sampling) = {.start = start,
                       .forked = forked,
                       .thread_start = thread_start,
                       .thread_row = thread_row,
                       .thread_end = thread_end,
                       .tick = tick,
                       .set_paused = set_paused,
                       .flush = flush_samples};
