/* tracing.c: pcrun's --trace. */
#include "format/sample_setting.h"
#include "format/trace_setting.h"
#include "perf/forbidden.h"
#include "tool/base/figure.h"
#include "tool/cmd/run/features.h"
#include "tool/watch/trial.h"

static bool is_tracing;

static bool can_trace(const struct run *run, const struct tracer *tracer, struct text *why)
{
    text_put(why, "cannot trace: ");
    if (run->shim_withheld)
        text_put(why, "that is done from inside the program, which does not take the shim");
    else if (perf_open_is_deadly())
        text_put(why, PERF_FORBIDDEN_CAUSE);
    else
        return tracer_try(tracer, why);
    return false;
}

bool tracing_prepare(struct run *run)
{
    if (!run->settings.trace)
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
    is_tracing = true;
    return true;
}

void tracing_finish(const struct run *run)
{
    if (!is_tracing || !run_prints_table(run))
        return;
    struct files files;
    files_find(&files, &run->files.files, FILE_TRACE);
    struct figure pid = figure_format(".%d", run->process.pid);
    for (size_t i = 0; i < files.count; i++)
        if (strstr(base_name(files.list[i].path), pid.text))
            complain_unless_quiet("to read the trace, run: perf script --call-trace -i %s",
                                  files.list[i].path);
    files_free(&files);
}
