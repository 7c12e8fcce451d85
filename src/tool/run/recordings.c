#include "tool/run/recordings.h"

#include <stdlib.h>
#include <unistd.h>

#include "format/path.h"
#include "perf/forbidden.h"
#include "sys/seccomp.h"
#include "tool/profile/sample_files.h"
#include "tool/run/environment.h"
#include "tool/run/files.h"

void recordings_clear(const struct run *run, const char *ending)
{
    if (run->report_is_temporary || path_varies_by_process(run->pattern))
        return;
    char *report = files_main_path(run), *pattern = must_format(".[0-9]*%s", ending);
    report[path_stem_length(report)] = '\0';
    size_t count;
    char **paths = files_find(run, pattern, &count);
    for (size_t i = 0; i < count; i++) {
        const char *suffix = after_prefix(paths[i], report);
        if (suffix && is_recording_suffix(suffix, ending))
            unlink(paths[i]);
    }
    files_free_list(paths);
    free(pattern);
    free(report);
}

bool recording_refuse(struct run *run, enum setting setting, bool is_bad_value, const char *why)
{
    if (is_bad_value)
        complain("%s: %s",
                 run->options[setting] ? run->options[setting] : setting_variable(setting), why);
    else if (run->strict || (run->settings.log >= LOG_WARN && run->process.placement.rank == 0))
        complain("%s", why);
    environment_set(run, setting_variable(setting), NULL);
    return !is_bad_value && !run->strict;
}

const char *recording_obstacle(const struct run *run)
{
    if (run->shim_withheld)
        return "that is done from inside the program, which does not take the shim";
    return seccomp_kills_perf_open() ? PERF_FORBIDDEN_CAUSE : NULL;
}
