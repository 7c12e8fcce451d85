/* recordings.c: what --sample and --trace share. */
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"

bool recording_refuse(struct run *run, enum setting setting, bool is_bad_value, const char *why)
{
    if (is_bad_value)
        complain("%s: %s", run_setting_name(run, setting), why);
    else if (run->strict || (run->settings.log >= LOG_WARN && run->process.placement.rank == 0))
        complain("%s", why);
    environment_set(run, setting_variable(setting), NULL);
    return !is_bad_value && !run->strict;
}
