#include "tool/watch/trial.h"

#include <stdlib.h>
#include <string.h>

#include "format/columns.h"
#include "perf/counter_probe.h"
#include "perf/counters.h"
#include "perf/forbidden.h"
#include "sys/file.h"
#include "sys/seccomp.h"
#include "tool/base/message.h"

static struct event_set events;

bool perf_open_is_deadly(void)
{
    static int deadly = -1;
    if (deadly < 0)
        deadly = seccomp_kills_perf_open();
    return deadly;
}

/* The hold is never released, since more trials or the program's own counters follow. */
static void hold_pmu_if_used(const struct counters *counters)
{
    static bool is_held;
    for (int i = 0; i < counters->open_count && !is_held; i++)
        is_held = events.events[counters->open[i].event].hardware && pmu_hold() >= 0;
}

/* Returns the first fault, and sets *culprit to its event. The set keeps only those that last. */
static enum event_fault try_events(const struct event **culprit)
{
    if (perf_open_is_deadly()) {
        events_deny_all(&events);
        return events.events[0].fault;
    }
    struct counters *counters = must_alloc(counters_size(&events), 1);
    counters_open_first(counters, &events, (struct counters_target){0});
    enum event_fault fault = FAULT_NONE;
    for (int i = 0; i < events.count && !fault; i++) {
        fault = counters->faults[i];
        if (fault)
            *culprit = &events.events[i];
    }
    hold_pmu_if_used(counters);
    counters_close(counters);
    free(counters);
    return fault;
}

static void put_cause(const struct event *event, enum event_fault fault, struct text *out)
{
    if (fault == FAULT_DENIED && perf_open_is_deadly())
        text_put(out, PERF_FORBIDDEN_CAUSE);
    else
        counters_explain(event, fault, events.sysfs, out);
}

void trial_resolve(struct trial *trial, const char *name, const char *sysfs)
{
    *trial = (struct trial){0};
    memset(&events, 0, sizeof events);
    struct text reason = TEXT_OVER(trial->reason);
    if (events_parse(&events, name, sysfs, NULL, &reason) == 0)
        trial->event = events.events;
}

void trial_open(struct trial *trial)
{
    struct text reason = TEXT_OVER(trial->reason);
    enum event_fault fault = try_events(&trial->event);
    trial->counts = fault == FAULT_NONE;
    trial->user_only = events.user_only;
    put_cause(trial->event, fault, &reason);
}

void trial_run(struct trial *trial, const char *name, const char *sysfs)
{
    trial_resolve(trial, name, sysfs);
    if (trial->event)
        trial_open(trial);
}

/* The table explains the default events that a machine lacks. */
static bool deserves_word(enum fault_policy policy, const struct event *event)
{
    return event->fault != FAULT_NONE &&
           (policy == REFUSE_FAULTS || !events.is_default || event->fault != FAULT_UNSUPPORTED);
}

static char *cause_of(const struct event *event)
{
    char storage[TRIAL_REASON_SIZE];
    struct text cause = TEXT_OVER(storage);
    put_cause(event, event->fault, &cause);
    return must_format("%s", cause.data);
}

/* One line for each cause. Returns whether there was any. */
static bool explain_faults(enum fault_policy policy)
{
    char *causes[EVENTS_MAX] = {0};
    bool any = false;
    for (int i = 0; i < events.count; i++)
        if (deserves_word(policy, &events.events[i]))
            causes[i] = cause_of(&events.events[i]);
    for (int i = 0; i < events.count; i++) {
        if (!causes[i])
            continue;
        char storage[EVENTS_MAX * (EVENT_NAME_SIZE + 2)];
        struct text names = TEXT_OVER(storage);
        text_put(&names, events.events[i].name);
        for (int later = i + 1; later < events.count; later++) {
            if (causes[later] && strcmp(causes[later], causes[i]) == 0) {
                text_format(&names, ", %s", events.events[later].name);
                free(causes[later]);
                causes[later] = NULL;
            }
        }
        if (policy != PASS_OVER_FAULTS)
            complain("cannot count %s: %s", names.data, causes[i]);
        free(causes[i]);
        any = true;
    }
    return any;
}

static const char *user_only_reason(void)
{
    long level;
    if (!events.user_only ||
        file_read_integer("/proc/sys/kernel/perf_event_paranoid", &level) < 0 || level < 2)
        return NULL;
    return must_format("kernel.perf_event_paranoid is %ld", level);
}

bool event_check(struct checked_events *checked, const struct settings *settings,
                 const uint8_t *partners, enum fault_policy policy)
{
    char storage[1024];
    struct text line = TEXT_OVER(storage);
    if (events_parse(&events, settings->events, settings->sysfs, column_name_is_taken, &line) < 0) {
        complain("%s", line.data);
        return false;
    }
    for (int i = 0; partners && i < events.count; i++)
        events.events[i].partner = partners[i];
    try_events(&(const struct event *){0});
    *checked = (struct checked_events){&events, user_only_reason()};
    for (int i = 0; settings->log == LOG_DEBUG && i < events.count; i++) {
        text_cut(&line, 0);
        event_describe(&events.events[i], &line);
        complain("%s", line.data);
    }
    bool has_faults = explain_faults(policy);
    return !(has_faults && policy == REFUSE_FAULTS);
}
