/* trial.h: whether events count for this user. pcrun, list and the doctor all find out here. */
#pragma once

#include "events/event.h"
#include "format/settings.h"

enum fault_policy { PASS_OVER_FAULTS, EXPLAIN_FAULTS, REFUSE_FAULTS };

struct checked_events {
    struct event_set *set;        /* it lasts until the next check */
    const char *user_only_reason; /* or NULL */
};

/* partners has each event's, or is NULL. False after a complaint. */
bool event_check(struct checked_events *checked, const struct settings *settings,
                 const uint8_t *partners, enum fault_policy policy);

enum { TRIAL_REASON_SIZE = 600 };

struct trial {
    const struct event *event; /* valid until the next trial; NULL if the name is wrong */
    bool counts;
    bool user_only;
    char reason[TRIAL_REASON_SIZE]; /* if it does not count: the cause and the cure */
};

/* Resolves the name, and leaves counts false. */
void trial_resolve(struct trial *trial, const char *name, const char *sysfs);

/* Opens what trial_resolve has just resolved, and closes it again. */
void trial_open(struct trial *trial);

void trial_run(struct trial *trial, const char *name, const char *sysfs);

/* Whether a seccomp filter would kill this process for calling perf_event_open. */
bool perf_open_is_deadly(void);
