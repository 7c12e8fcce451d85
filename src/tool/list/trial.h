/* trial.h: whether one event counts for this user, found out as a run would. */
#pragma once

#include "events/event.h"

enum { TRIAL_REASON_SIZE = 512 };

struct trial {
    const struct event *event; /* valid until the next trial; NULL if the name is wrong */
    bool counts;
    bool user_only;
    char reason[TRIAL_REASON_SIZE]; /* if it does not count: the cause and the cure */
};

/* The value of --sysfs if there was one, else that of PCSHIM_SYSFS, else /sys. */
const char *sysfs_to_use(const char *option);

/* Resolves the name, and leaves counts false. */
void trial_resolve(struct trial *trial, const char *name, const char *sysfs);

/* Opens what trial_resolve has just resolved, and closes it again. */
void trial_open(struct trial *trial);

void trial_run(struct trial *trial, const char *name, const char *sysfs);

/* Whether a seccomp filter would kill this process for calling perf_event_open. */
bool perf_open_is_deadly(void);
