/* tracing.c: pcrun's --trace. */
#include <stdlib.h>

#include "format/sample_setting.h"
#include "format/trace_setting.h"
#include "tool/run/files.h"
#include "tool/run/recordings.h"

static bool is_tracing;

static bool can_trace(const struct run *run, const struct tracer *tracer, struct text *why)
{
    text_put(why, "cannot trace: ");
    const char *obstacle = recording_obstacle(run);
    if (obstacle) {
        text_put(why, obstacle);
        return false;
    }
    struct trace_source source;
    int result = trace_source_open(&source, tracer, 0);
    trace_source_close(&source);
    if (result < 0)
        tracer_explain(result, why);
    return result == 0;
}

static bool prepare(struct run *run)
{
    if (recording_is_off(run->settings.trace) || run->attach_pid)
        return true;
    char storage[600];
    struct text why = TEXT_OVER(storage);
    struct trace_spec spec;
    struct tracer tracer;
    if (!trace_setting_parse(&spec, run->settings.trace, &why))
        return recording_refuse(run, SETTING_TRACE, true, why.data);
    enum tracer_verdict verdict = tracer_prepare(&tracer, &spec, run->settings.sysfs, &why);
    if (verdict == TRACER_READY && run->report_is_temporary)
        return recording_refuse(run, SETTING_TRACE, true,
                                "a trace is kept beside the report, so add -o FILE or -o FOLDER/");
    if (verdict != TRACER_READY || !can_trace(run, &tracer, &why))
        return recording_refuse(run, SETTING_TRACE, verdict == TRACER_BAD_REQUEST, why.data);
    return is_tracing = true;
}

static void clear_former_run(struct run *run)
{
    recordings_clear(run, ".trace.perf");
}

static void finish(struct run *run)
{
    if (!is_tracing || !run_prints_table(run) || run->format)
        return;
    size_t count;
    char *ending = must_format(".%d*.trace.perf", run->process.pid);
    char **paths = files_find(run, ending, &count);
    for (size_t i = 0; i < count; i++)
        run_warn(run, "to read the trace, run: perf script --call-trace -i %s", paths[i]);
    files_free_list(paths);
    free(ending);
}

RUN_FEATURE(tracing) = {.prepare = prepare, .starting = clear_former_run, .finish = finish};
