/* resolve.h: what the sources of event names share while a list is parsed. */
#pragma once

#include "events/core_kind.h"
#include "events/event.h"
#include "events/modifiers.h"
#include "events/pmu.h"

enum { EVENT_TEXT_MAX = 511 };

enum outcome {
    NOT_MINE,
    RESOLVED, /* perhaps with a fault: the name is right, and this machine lacks the event */
    REJECTED,
};

struct resolver {
    struct event_set *set;
    struct text *error;
    bool failed;
    struct core_pmus cores; /* count is -1 until resolver_cores has looked */

    /* The event in hand. */
    struct event *event;
    const char *text;
    size_t position;            /* of text in the list, from 1 */
    struct modifiers modifiers; /* applied once it is resolved */
    struct span given_name;     /* by name= */
};

const struct core_pmus *resolver_cores(struct resolver *resolver);

/* Reports a fault at a place in the event's text (or NULL), unless the list already has one. */
enum outcome reject(struct resolver *resolver, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes the modifiers that end the text. */
enum outcome resolver_take_modifiers(struct resolver *resolver, const char *modifiers);

enum outcome resolve_as_missing(struct event *event, enum event_cause cause);

/* Appends a part for a core type, and returns it. */
struct perf_event_attr *event_add_part(struct event_set *set, struct event *event, int core,
                                       struct perf_event_attr attr);

/* Resolves the text in hand, or rejects it. If the name has a standard spelling, appends that. */
enum outcome resolve_text(struct resolver *resolver, struct text *spelling);

/* A generic or portable name, or a raw code. spelling may be NULL. */
enum outcome resolve_name(struct resolver *resolver, struct span name, struct text *spelling);

/* Each of these reads the whole text, with its modifiers. */
enum outcome resolve_terms(struct resolver *resolver);
enum outcome resolve_breakpoint(struct resolver *resolver);
enum outcome resolve_tracepoint(struct resolver *resolver);

/* A name from the events folder of the core PMUs or, with others, of any PMU. */
enum outcome resolve_listed(struct resolver *resolver, struct span name, bool others);

/* Returns the name's one spelling, or NULL if it is no portable name. */
const char *resolve_portable(struct resolver *resolver, struct span name);

enum core_kind resolver_core_kind(struct resolver *resolver, int core);

/* A portable name in its one spelling, by pcshim's own table for this CPU. */
enum outcome resolve_by_code(struct resolver *resolver, const char *name);

/* Whether some kernels give this generic name a code that this CPU lacks, in sysfs too. */
bool generic_is_miscoded(const char *sysfs, struct span name);

/* Gives such an event the right code, or a fault if there is none. */
void event_correct_generic(struct event *event, const char *sysfs);

/* If libpfm4 knows the event and not what follows it, *complaint says so. */
enum outcome resolve_vendor(struct resolver *resolver, const char *text, const char **complaint);

/* Rejects the text as unknown, with the nearest known name, and a complaint unless that is NULL. */
enum outcome reject_unknown(struct resolver *resolver, const char *complaint);
enum outcome reject_unknown_term(struct resolver *resolver, const struct pmu *pmu,
                                 struct span term);
enum outcome reject_unknown_pmu(struct resolver *resolver, struct span name);
