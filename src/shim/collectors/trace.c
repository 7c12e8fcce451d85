/* trace.c: PCSHIM_TRACE. The PMU writes each thread's trace round and round, and the newest part is
 * stored with the thread's row. Nothing runs in between. */
#include <errno.h>

#include "format/trace_setting.h"
#include "perf/forbidden.h"
#include "record/perf_file.h"
#include "record/perf_sample.h"
#include "record/perf_trace.h"
#include "shim/core/collector.h"
#include "shim/core/log.h"
#include "shim/core/output.h"

static struct {
    struct tracer tracer;
    struct tsc_conversion conversion;
    uint32_t buffers_stored;
    bool has_file, warned;
    struct perf_file file;
} * state;

COLLECTOR(trace);

static struct trace_source *source_of(struct thread *thread)
{
    struct trace_source *source = *thread_state(thread, &trace);
    return source && source->aux.data ? source : NULL;
}

static void finish_file(void)
{
    perf_file_spill(&state->file);
    struct trace_file_start start = perf_trace_start(&state->tracer, state->file.growing.size);
    perf_file_overwrite_start(&state->file, &start, sizeof start);
}

static void put_start(void)
{
    struct perf_writer *writer = &state->file.writer;
    state->buffers_stored = 0;
    size_t start_size = sizeof(struct trace_file_start);
    memset(perf_writer_extend(writer, start_size), 0, start_size);
    perf_put_trace_facts(writer, &state->tracer, &state->conversion);
    perf_put_name(writer, shim.process.pid, shim.process.program, 0);
    perf_put_mappings(writer, &state->file.mappings, 0, 0);
    finish_file();
}

/* With the first buffer, whose page tells how to convert its times. */
static void start_file(const struct trace_source *source)
{
    state->has_file = true;
    state->conversion = tsc_conversion_of(source->ring.page);
    if (output_create_recording(&state->file, TRACE_ENDING))
        put_start();
}

/* Only between buffers: one may take many spills. */
static void follow_rotation(void)
{
    if (perf_file_follow_rotation(&state->file))
        put_start();
}

static void warn_once(pid_t tid, const char *problem, int error)
{
    char storage[300];
    struct text why = TEXT_OVER(storage);
    if (state->warned || error == -ESRCH)
        return;
    state->warned = true;
    if (shim.perf_forbidden)
        text_put(&why, PERF_FORBIDDEN_CAUSE);
    else
        tracer_explain(error, &why);
    log_warn("thread %d of %s %s: %s", tid, shim.process.program, problem, why.data);
}

static void open_source(struct trace_source *source, pid_t tid)
{
    int result = shim.perf_forbidden ? -EPERM : trace_source_open(source, &state->tracer, tid);
    if (result < 0) {
        warn_once(tid, "is not traced", result);
        return;
    }
    if (source->aux.size < state->tracer.buffer_size)
        warn_once(tid, "has a smaller trace buffer", -ENOBUFS);
    if (!state->has_file)
        start_file(source);
    if (!shim.paused)
        trace_source_set_paused(source, false);
}

static void thread_start(struct thread *thread)
{
    struct trace_source *source = arena_alloc(&shim.arena, sizeof *source);
    *thread_state(thread, &trace) = source;
    if (source)
        open_source(source, thread->identity.tid);
}

static void store(struct trace_source *source, const struct thread_identity *thread)
{
    struct perf_writer *writer = &state->file.writer;
    follow_rotation();
    perf_put_name(writer, thread->tid, thread->name, 0);
    ring_refresh(&source->ring);
    for (struct perf_event_header header; ring_peek(&source->ring, &header);
         ring_consume(&source->ring, header.size))
        if (header.type == PERF_RECORD_MMAP2)
            perf_put_mapping_from_ring(writer, &state->file.mappings, &source->ring, header.size);
        else if (header.type == PERF_RECORD_COMM)
            perf_put_from_ring(writer, &source->ring, header.size);
    struct aux_contents contents = aux_newest(&source->aux);
    if (contents.parts[0].size || contents.parts[1].size)
        perf_put_trace_data(writer, &contents, state->buffers_stored++, thread->tid, tsc_now());
    finish_file();
}

static void thread_row(struct thread *thread, enum row_end end)
{
    struct trace_source *source = source_of(thread);
    if (!source)
        return;
    /* A trace that is still being written would be copied with a seam in it. */
    if (trace_source_set_paused(source, true))
        store(source, &thread->identity);
    else
        warn_once(thread->identity.tid, "has lost its trace", -EBADF);
    trace_source_close(source);
    if (end == END_EXEC || end == END_DAEMON) /* they can fail */
        open_source(source, thread->identity.tid);
}

static void thread_end(struct thread *thread)
{
    arena_free(&shim.arena, *thread_state(thread, &trace), sizeof(struct trace_source));
    *thread_state(thread, &trace) = NULL;
}

static void set_paused(bool paused)
{
    FOR_EACH_THREAD(thread)
        if (source_of(thread))
            trace_source_set_paused(source_of(thread), paused);
}

/* For the code that was mapped during a pause, or while a ring was full. */
static void flush_trace(enum row_end end)
{
    (void)end;
    if (!state->has_file)
        return;
    follow_rotation();
    perf_put_mappings(&state->file.writer, &state->file.mappings, 0, 0);
    finish_file();
}

static void forked(void)
{
    kept_fd_close(&state->file.fd);
    state->has_file = false;
}

static bool start(void)
{
    if (!shim.settings.trace)
        return false;
    char storage[400];
    struct text why = TEXT_OVER(storage);
    struct trace_spec spec;
    struct tracer tracer;
    if (!trace_setting_parse(&spec, shim.settings.trace, &why) ||
        tracer_prepare(&tracer, &spec, shim.settings.sysfs, &why) != TRACER_READY) {
        if (output_is_first())
            log_warn("PCSHIM_TRACE is ignored: %s", why.data);
        return false;
    }
    if (shim.settings.log == LOG_DEBUG) {
        attr_describe(&tracer.attr, &why);
        log_debug("tracing " TRACE_PMU ": %s", why.data);
    }
    state = arena_alloc(&shim.arena, sizeof *state);
    if (state)
        state->tracer = tracer;
    return state != NULL;
}

COLLECTOR(trace) = {.start = start,
                    .forked = forked,
                    .thread_start = thread_start,
                    .thread_row = thread_row,
                    .thread_end = thread_end,
                    .set_paused = set_paused,
                    .flush = flush_trace};
