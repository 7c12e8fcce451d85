/* sampling.c: pcrun's --sample and --flame. */
#include <errno.h>

#include "format/sample_setting.h"
#include "perf/forbidden.h"
#include "tool/base/saving.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"
#include "tool/view/flame/flame.h"
#include "tool/watch/trial.h"
#include "tool/watch/watcher.h"

enum { ONE_FRAME_SIZE = 2048 };

static struct sampler sampler;
static bool is_sampling;

/* Of many ranks, only the first draws, as only it prints a table. */
static bool draws_graph(const struct run *run)
{
    return run->flame_path && run->process.placement.rank == 0;
}

/* A rank on another host is sampled by its shim. That gets the event which was chosen here, so that
 * it does not repeat the warning about the choice. */
static void pass_on(struct run *run, struct sample_spec spec)
{
    if (!spec.event[0])
        strcpy(spec.event, sampler.replaces_cycles ? "cpu-clock" : "cycles");
    char storage[2 * EVENT_NAME_SIZE];
    struct text setting = TEXT_OVER(storage);
    sample_setting_write(&setting, &spec);
    environment_set(run, setting_variable(SETTING_SAMPLE), setting.data);
}

bool sampling_prepare(struct run *run)
{
    int result = draws_graph(run) ? saving_try(run->flame_path) : 0;
    if (result < 0) {
        complain("--flame: cannot write %s: %s", run->flame_path, error_text(-result));
        return false;
    }
    if (!run->settings.sample)
        return true;
    char storage[600];
    struct text why = TEXT_OVER(storage);
    struct sample_spec spec;
    if (!sample_setting_parse(&spec, run->settings.sample, &why))
        return recording_refuse(run, SETTING_SAMPLE, true, why.data);
    /* Stacks take megabytes a second, so they are left out where nothing would read them. Under
     * --jit one frame stays, since a Python function is the caller of the sampled code. */
    if (run->report_is_temporary && !run->flame_path && !run->html_path && !run->shows_functions)
        spec.stack_size = run->names_jit_code ? MIN_OF(spec.stack_size, ONE_FRAME_SIZE) : 0;
    enum sampler_verdict verdict = SAMPLER_UNAVAILABLE;
    if (perf_open_is_deadly())
        text_put(&why, "cannot sample: " PERF_FORBIDDEN_CAUSE);
    else
        verdict = sampler_prepare(&sampler, &spec, run->settings.sysfs, &why);
    if (verdict == SAMPLER_READY)
        jit_prepare(run);
    if (verdict != SAMPLER_READY || !watcher_prepare_sampling(&sampler, &why))
        return recording_refuse(run, SETTING_SAMPLE, verdict == SAMPLER_BAD_REQUEST, why.data);
    pass_on(run, spec);
    run->outcome.sampling_remark = sampler.replaces_cycles ? "cycles cannot be sampled here" : NULL;
    is_sampling = true;
    return true;
}

static void write_graph(const struct run *run, const struct profile *profile)
{
    if (profile->tree.root.weight == 0) {
        complain("no sample was taken, so %s is not written. Run for longer%s", run->flame_path,
                 is_sampling ? ", or raise the rate" : "");
        return;
    }
    char *graph;
    FILE *out = must_open_string(&graph);
    draw_svg(profile, run->process.command, out);
    int result = fclose(out) == 0 ? saving_write(run->flame_path, graph, 0) : -ENOMEM;
    free(graph);
    if (result < 0)
        complain("cannot write %s: %s", run->flame_path, error_text(-result));
}

/* A table has told of lost samples already, but not of cut stacks, which it does not read. */
void sampling_finish(const struct run *run)
{
    bool tells_of_losses = is_sampling && !command_is_quiet && !run_prints_table(run);
    if (!tells_of_losses && !(draws_graph(run) && (is_sampling || run->samples_waits)))
        return;
    struct load_request request = run->files;
    request.quiet = true;
    struct loader *loader = loader_open(&request);
    struct profile profile = {0};
    if (loader && !is_sampling)
        profile_load_waits(&profile, loader, NULL);
    else if (loader)
        profile_load(&profile, &(struct profile_request){.files = loader_files(loader),
                                                         .rows = draws_graph(run) ? loader : NULL,
                                                         .run = run->process.run,
                                                         .not_before_ns = run->outcome.start_ns,
                                                         .leaves_only = !draws_graph(run),
                                                         .quiet = !tells_of_losses});
    if (tells_of_losses)
        profile_warn_of_losses(&profile);
    else if (profile_remark_on_depth(&profile))
        complain_unless_quiet("%s", profile_remark_on_depth(&profile));
    if (draws_graph(run))
        write_graph(run, &profile);
    profile_free(&profile);
    loader_close(loader);
}
