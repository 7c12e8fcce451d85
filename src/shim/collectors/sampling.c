/* sampling.c: PCSHIM_SAMPLE. Gives the engine the process's threads, its file and the ticker. */
#include "record/sampling.h"
#include "format/sample_setting.h"
#include "perf/forbidden.h"
#include "record/perf_file.h"
#include "shim/core/collector.h"
#include "shim/core/log.h"
#include "shim/core/output.h"
#include "shim/core/ticker.h"
#include "sys/clock.h"

#define LONGEST_UNWRITTEN_NS (200 * NS_PER_MS)
#define MAPPINGS_EVERY_NS (200 * NS_PER_MS)

/* Times are CLOCK_MONOTONIC, as in the samples. */
static struct {
    uint64_t clock_lead_ns; /* in a time namespace */
    uint64_t next_scan_ns;  /* of the mappings */
    uint64_t next_tick_ns, next_write_ns;
    bool has_file, warned;
    struct sampling engine;
    struct perf_file file;
} * state;

COLLECTOR(sampling);

static uint64_t now(void)
{
    return steady_ns() - state->clock_lead_ns;
}

static void put_start(struct perf_file *file)
{
    const struct sampler *sampler = &state->engine.sampler;
    perf_put_stream_header(&file->writer, &sampler->attr, sampler->event->name, &shim.process,
                           (struct recording_origin){.started_ns = shim.started_ns});
    FOR_EACH_THREAD(thread)
        perf_put_name(&file->writer, thread->identity.tid, thread->identity.name, 0);
    if (!sampler->attr.exclude_kernel)
        perf_put_kernel_mapping(&file->writer, &file->mappings);
    if (!perf_put_mappings(&file->writer, &file->mappings, 0, 0))
        log_warn("/proc is not mounted, so samples will have no symbols");
    perf_file_spill(file);
}

/* Makes the file where there is none: at the start, in a child, and after an exec that failed. */
static struct perf_writer *writer(struct sampling *engine)
{
    (void)engine;
    struct perf_file *file = &state->file;
    if (!state->has_file) {
        state->has_file = true;
        file->put_start = NULL;
        if (output_create_recording(file, SAMPLES_ENDING))
            put_start(file);
        file->put_start = put_start;
    }
    return &file->writer;
}

/* Not for the ticker: it opens files, and so takes the lowest free descriptor for a moment. */
static void catch_up_on_mappings(uint64_t now_ns)
{
    if (!state->engine.unwatched_ns)
        return;
    perf_put_mappings(writer(&state->engine), &state->file.mappings, 0, state->engine.unwatched_ns);
    state->engine.unwatched_ns = shim.paused ? now_ns : 0;
    state->next_scan_ns = now_ns + MAPPINGS_EVERY_NS;
}

static void warn_unsampled(struct sampling *engine, pid_t tid, int error)
{
    (void)engine;
    if (state->warned)
        return;
    state->warned = true;
    log_warn("thread %d of %s is not sampled, and others may not be: %s", tid, shim.process.program,
             shim.perf_forbidden ? PERF_FORBIDDEN_CAUSE : sampling_refusal_text(error));
}

static void thread_start(struct thread *thread)
{
    struct sampling *engine = &state->engine;
    struct sampled *sampled = state->file.failed ? NULL : arena_alloc(&shim.arena, sizeof *sampled);
    if (!sampled)
        return;
    *thread_state(thread, &sampling) = sampled;
    pid_t tid = thread->identity.tid;
    uint64_t now_ns = now();
    if (tid != shim.process.pid) {
        perf_put_task(writer(engine), PERF_RECORD_FORK, tid, now_ns);
        perf_put_name(writer(engine), tid, thread->identity.name, now_ns);
    }
    sampling_add(engine, sampled, tid, now_ns);
    size_t size = sampled->source.ring.size;
    if (size &&
        state->next_tick_ns > now_ns + 2 * budget_drain_interval_ns(&engine->budget, size)) {
        state->next_tick_ns = now_ns;
        ticker_wake();
    }
}

static void thread_row(struct thread *thread, enum row_end end)
{
    (void)end;
    struct sampled *sampled = *thread_state(thread, &sampling);
    if (!sampled || !sampled->source.ring.page)
        return;
    sampling_drain_to_the_end(&state->engine, sampled, now());
    if (memchr(thread->counters->faults, FAULT_STOPPED, (size_t)shim.events.count))
        sampling_note_stop(&state->engine, sampled, now());
    perf_put_name(writer(&state->engine), sampled->tid, thread->identity.name, now());
}

static void thread_end(struct thread *thread)
{
    struct sampled *sampled = *thread_state(thread, &sampling);
    if (!sampled)
        return;
    sampling_remove(&state->engine, sampled, now());
    arena_free(&shim.arena, sampled, sizeof *sampled);
    *thread_state(thread, &sampling) = NULL;
}

static void write_if_due(uint64_t now_ns)
{
    if (now_ns < state->next_write_ns || state->file.writer.length == 0)
        return;
    perf_put_round(writer(&state->engine));
    perf_file_spill(&state->file);
    state->next_write_ns = now_ns + LONGEST_UNWRITTEN_NS;
}

static uint64_t tick(uint64_t unix_ns)
{
    uint64_t now_ns = unix_ns - shim.monotonic_to_unix_ns - state->clock_lead_ns;
    if (state->file.failed) {
        sampling_close_rings(&state->engine, now_ns);
        return UINT64_MAX;
    }
    uint64_t interval = sampling_tick(&state->engine, now_ns);
    write_if_due(now_ns);
    state->next_tick_ns = now_ns + interval;
    return unix_ns + interval;
}

static void set_paused(bool paused)
{
    uint64_t now_ns = now();
    if (!paused && now_ns >= state->next_scan_ns)
        catch_up_on_mappings(now_ns);
    sampling_apply_pause(&state->engine, now_ns);
}

static void flush_samples(enum row_end end)
{
    if (end == END_SECCOMP)
        sampling_close_rings(&state->engine, now());
    /* What a shell or a forked child does before its exec need not take the pid's file name. */
    if (end == END_EXEC && !state->engine.has_samples && !state->file.failed) {
        perf_file_remove(&state->file);
        state->has_file = false;
        return;
    }
    catch_up_on_mappings(now());
    perf_file_spill(&state->file);
}

static void forked(void)
{
    state->clock_lead_ns = steady_lead_on_kernel_ns();
    sampling_forget_threads(&state->engine);
    state->has_file = false;
    writer(&state->engine);
}

static bool choose_event(const struct sample_spec *spec, struct text *why)
{
    if (shim.perf_forbidden) {
        text_put(why, "cannot sample: " PERF_FORBIDDEN_CAUSE);
        return false;
    }
    state = arena_alloc(&shim.arena, sizeof *state);
    if (!state) {
        text_put(why, "cannot sample: out of memory");
        return false;
    }
    return sampler_prepare(&state->engine.sampler, spec, shim.settings.sysfs, why) == SAMPLER_READY;
}

static bool start(void)
{
    if (!shim.settings.sample || shim.duties & DUTY_SAMPLES)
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
    if (state->engine.sampler.replaces_cycles && output_is_first())
        log_warn("sampling cpu-clock, since cycles cannot be sampled here");
    if (shim.settings.log == LOG_DEBUG) {
        attr_describe(&state->engine.sampler.attr, &message);
        log_debug("sampling %s: %s", state->engine.sampler.event->name, message.data);
    }
    struct sampling *engine = &state->engine;
    state->clock_lead_ns = steady_lead_on_kernel_ns();
    budget_start(&engine->budget, &engine->sampler);
    engine->writer = writer;
    engine->refused = warn_unsampled;
    engine->mappings = &state->file.mappings;
    engine->paused = &shim.paused;
    engine->may_not_open = &shim.perf_forbidden;
    writer(&state->engine);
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
