#include "tool/list/trial.h"

#include <stdlib.h>
#include <string.h>

#include "perf/counters.h"
#include "perf/forbidden.h"
#include "sys/env.h"
#include "sys/seccomp.h"
#include "tool/command.h"

static struct event_set set;

const char *sysfs_to_use(const char *option)
{
    const char *sysfs = option ? option : env_get("PCSHIM_SYSFS");
    return sysfs ? sysfs : "/sys";
}

bool perf_open_is_deadly(void)
{
    static int deadly = -1;
    if (deadly < 0)
        deadly = seccomp_kills_perf_open();
    return deadly;
}

void trial_resolve(struct trial *trial, const char *name, const char *sysfs)
{
    *trial = (struct trial){0};
    memset(&set, 0, sizeof set);
    struct text reason = TEXT_OVER(trial->reason);
    if (events_parse(&set, name, sysfs, &reason) == 0)
        trial->event = set.events;
}

void trial_open(struct trial *trial)
{
    const struct event *event = trial->event;
    struct text reason = TEXT_OVER(trial->reason);
    if (perf_open_is_deadly() && !event->from_twin && !event->fault) {
        text_put(&reason, PERF_FORBIDDEN_CAUSE);
        return;
    }
    struct counters *counters = must_alloc(counters_size(&set), 1);
    counters_open_first(counters, &set, (struct counters_target){0});
    trial->counts = counters->faults[0] == FAULT_NONE;
    trial->user_only = set.user_only;
    counters_explain(event, counters->faults[0], set.sysfs, &reason);
    counters_close(counters);
    free(counters);
}

void trial_run(struct trial *trial, const char *name, const char *sysfs)
{
    trial_resolve(trial, name, sysfs);
    if (trial->event)
        trial_open(trial);
}
