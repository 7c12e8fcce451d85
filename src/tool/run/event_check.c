#include "tool/run/event_check.h"

#include <stdlib.h>
#include <string.h>

#include "perf/forbidden.h"
#include "sys/file.h"
#include "sys/seccomp.h"

static struct event_set events;
static bool perf_forbidden;

static void try_events(void)
{
    if ((perf_forbidden = seccomp_kills_perf_open())) {
        events_deny_all(&events);
        return;
    }
    struct counters *counters = must_alloc(counters_size(&events), 1);
    counters_open_first(counters, &events, (struct counters_target){0});
    counters_close(counters);
    free(counters);
}

/* The table explains the default events that a machine lacks. */
static bool deserves_word(const struct run *run, const struct event *event)
{
    return event->fault != FAULT_NONE &&
           (run->strict || !events.is_default || event->fault != FAULT_UNSUPPORTED);
}

static char *cause_of(const struct run *run, const struct event *event)
{
    char storage[600];
    struct text cause = TEXT_OVER(storage);
    if (perf_forbidden)
        text_put(&cause, PERF_FORBIDDEN_CAUSE);
    else
        counters_explain(event, event->fault, run->settings.sysfs, &cause);
    return must_format("%s", cause.data);
}

/* One line for each cause. Returns whether there was any. */
static bool explain_faults(const struct run *run, bool aloud)
{
    char *causes[EVENTS_MAX] = {0};
    bool any = false;
    for (int i = 0; i < events.count; i++)
        if (deserves_word(run, &events.events[i]))
            causes[i] = cause_of(run, &events.events[i]);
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
        if (aloud)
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

bool event_check(struct run *run)
{
    char storage[1024];
    struct text line = TEXT_OVER(storage);
    if (events_parse(&events, run->settings.events, run->settings.sysfs, &line) < 0) {
        complain("%s", line.data);
        return false;
    }
    try_events();
    run->events = &events;
    run->layout = (struct layout){.events = &events, .raw = run->settings.raw};
    run->outcome.user_only_reason = user_only_reason();
    for (int i = 0; run->settings.log == LOG_DEBUG && i < events.count; i++) {
        text_cut(&line, 0);
        event_describe(&events.events[i], &line);
        complain("%s", line.data);
    }
    bool speaks_for_job = run->settings.log >= LOG_WARN && run->process.placement.rank == 0;
    return !explain_faults(run, run->strict || speaks_for_job) || !run->strict;
}
