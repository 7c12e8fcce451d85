/* sampling.c: pcrun's --sample and --flame. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/sample_setting.h"
#include "tool/flame/draw.h"
#include "tool/profile/top.h"
#include "tool/run/environment.h"
#include "tool/run/files.h"
#include "tool/run/recordings.h"
#include "tool/table/grid.h"

static struct sampler sampler;
static bool is_sampling;

static void imply(struct run *run)
{
    if (run->flame_path && recording_is_off(run->values[SETTING_SAMPLE]))
        run->values[SETTING_SAMPLE] = DEFAULT_SAMPLE;
}

/* Of many ranks, only the first draws, as only it prints a table. */
static bool draws_graph(const struct run *run)
{
    return run->flame_path && run->process.placement.rank == 0;
}

/* An old graph stays until there is a new one. */
static bool can_write_graph(const struct run *run)
{
    bool existed = access(run->flame_path, F_OK) == 0;
    int fd = open(run->flame_path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0) {
        complain("--flame: cannot write %s: %s", run->flame_path, strerror(errno));
        return false;
    }
    close(fd);
    if (!existed)
        unlink(run->flame_path);
    return true;
}

/* The program's processes get the event that was chosen here, and so have nothing to say. */
static void pass_on(struct run *run, struct sample_spec spec)
{
    if (!spec.event[0])
        strcpy(spec.event, sampler.replaces_cycles ? "cpu-clock" : "cycles");
    if (run->report_is_temporary && !run->flame_path && !run->html_path)
        spec.stack_size = 0; /* megabytes a second that nothing would read */
    char storage[2 * EVENT_NAME_SIZE];
    struct text setting = TEXT_OVER(storage);
    sample_setting_write(&setting, &spec);
    environment_set(run, setting_variable(SETTING_SAMPLE), setting.data);
}

static bool prepare(struct run *run)
{
    if (recording_is_off(run->settings.sample) || run->attach_pid) /* -p refuses it by itself */
        return true;
    char storage[600];
    struct text why = TEXT_OVER(storage);
    struct sample_spec spec;
    if (!sample_setting_parse(&spec, run->settings.sample, &why))
        return recording_refuse(run, SETTING_SAMPLE, true, why.data);
    if (draws_graph(run) && !can_write_graph(run))
        return false;
    const char *obstacle = recording_obstacle(run);
    enum sampler_verdict verdict = SAMPLER_UNAVAILABLE;
    if (obstacle)
        text_format(&why, "cannot sample: %s", obstacle);
    else
        verdict = sampler_prepare(&sampler, &spec, run->settings.sysfs, &why);
    if (verdict != SAMPLER_READY)
        return recording_refuse(run, SETTING_SAMPLE, verdict == SAMPLER_BAD_REQUEST, why.data);
    pass_on(run, spec);
    return is_sampling = true;
}

static void clear_former_run(struct run *run)
{
    recordings_clear(run, ".perf");
}

static void print_top(const struct run *run, const struct profile *profile)
{
    FILE *out = fdopen(dup(STDERR_FILENO), "w");
    if (!out)
        return;
    putc('\n', out);
    if (profile->tree.root.samples) {
        top_functions_print(profile, out);
        putc('\n', out);
    }
    char *summary = profile_summary(profile);
    const char *stacks = run->flame_path || !profile->tree.root.samples ? ""
                         : run->report_is_temporary ? " For their callers, add --flame FILE.svg."
                                                    : " 'pcshim flame' shows their callers.";
    paragraph_print(out, "%s%s.%s", summary,
                    sampler.replaces_cycles ? ", since cycles cannot be sampled here" : "", stacks);
    free(summary);
    fclose(out);
}

static void write_graph(const struct run *run, const struct profile *profile)
{
    if (profile->tree.root.samples == 0) {
        complain("no sample was taken, so %s is not written. Run for longer, or raise the rate",
                 run->flame_path);
        return;
    }
    FILE *out = fopen(run->flame_path, "we");
    if (out)
        draw_svg(profile, run->process.command, out);
    if (!out || ferror(out) | fclose(out))
        complain("cannot write %s: %s", run->flame_path, strerror(errno));
    else if (profile->partial > profile->tree.root.samples / 5)
        run_warn(run,
                 "many stacks are [incomplete]. If they are deep, try --sample 999hz,stack=63k");
}

/* The pattern matches traces too, and those go to the end of the list, past count. */
static char **find_sample_files(const struct run *run, size_t *count)
{
    size_t found;
    char **paths = files_find(run, ".[0-9]*.perf", &found);
    *count = 0;
    for (size_t i = 0; i < found; i++) {
        char *path = paths[i];
        if (strcmp(path + growth(strlen(".trace.perf"), strlen(path)), ".trace.perf") != 0) {
            paths[i] = paths[*count];
            paths[(*count)++] = path;
        }
    }
    return paths;
}

static void finish(struct run *run)
{
    if (!is_sampling)
        return;
    bool shows_top = run_prints_table(run) && (!run->format || strcmp(run->format, "table") == 0);
    bool may_warn = run->settings.log >= LOG_WARN;
    struct profile_request request = {.run = run->process.run,
                                      .not_before_ns = run->started_unix_ns,
                                      .leaves_only = true,
                                      .quiet = !may_warn || draws_graph(run)};
    char **paths = find_sample_files(run, &request.path_count);
    request.paths = (const char *const *)paths;
    struct profile profile;
    if (shows_top || may_warn) {
        if (profile_load(&profile, &request) && shows_top && profile.event)
            print_top(run, &profile);
        if (may_warn)
            profile_warn_of_losses(&profile);
        profile_free(&profile);
    }
    if (draws_graph(run)) {
        request.leaves_only = false;
        request.quiet = !may_warn;
        profile_load(&profile, &request);
        write_graph(run, &profile);
        profile_free(&profile);
    }
    files_free_list(paths);
}

RUN_FEATURE(sampling) = {
    .imply = imply, .prepare = prepare, .starting = clear_former_run, .finish = finish};
