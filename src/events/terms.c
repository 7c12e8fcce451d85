/* terms.c: events that sysfs defines: pmu/term=value,name/ and the bare names of its events. */
#include <errno.h>
#include <string.h>

#include "events/cores.h"
#include "events/generic.h"
#include "events/resolve.h"
#include "events/syntax.h"

struct term {
    struct span name, value; /* value.start is NULL if it has none */
};

static bool term_next(const char **cursor, struct term *term)
{
    const char *at = *cursor;
    while (*at == ' ' || *at == ',')
        at++;
    if (*at == '/' || !*at)
        return false;
    *term = (struct term){.name = span_until(at, "=,/ ")};
    at += term->name.length;
    if (scan_char(&at, '=')) {
        bool quoted = scan_char(&at, '\'');
        term->value = span_until(at, quoted ? "'" : ",/ ");
        at += term->value.length;
        if (quoted)
            scan_char(&at, '\'');
    }
    *cursor = at;
    return true;
}

static bool term_number(const struct term *term, uint64_t *value)
{
    const char *at = term->value.start;
    *value = 1;
    return !at || (scan_number(&at, value) && at == span_end(term->value));
}

/* name=, period= and freq= go with any event. */
static enum outcome take_common_term(struct resolver *resolver, const struct term *term)
{
    bool is_period = span_is(term->name, "period");
    uint64_t value;
    if (span_is(term->name, "name")) {
        if (!term->value.length)
            return reject(resolver, term->name.start, "name= needs a name");
        resolver->given_name = term->value;
    } else if (is_period || span_is(term->name, "freq")) {
        if (!term->value.start || !term_number(term, &value) || !value)
            return reject(resolver, term->name.start, "this term needs a number above 0");
        resolver->modifiers.period = is_period ? value : 0;
        resolver->modifiers.frequency = is_period ? 0 : value;
    } else {
        return NOT_MINE;
    }
    return RESOLVED;
}

static bool has_term(const char *terms, struct span name)
{
    for (struct term term; term_next(&terms, &term);)
        if (term.name.length == name.length && !memcmp(term.name.start, name.start, name.length))
            return true;
    return false;
}

/* A name in the PMU's events folder; typed holds the terms that the user gave beside it. */
static enum outcome take_listed(struct resolver *resolver, const struct pmu *pmu, struct span name,
                                const char *typed, struct perf_event_attr *attr)
{
    struct pmu_event listed;
    int status = pmu_event_read(pmu, name, &listed);
    if (status == -ENOENT)
        return NOT_MINE;
    if (status < 0 || pmu_set_terms(pmu, attr, listed.terms) < 0)
        return reject(resolver, resolver->text, "sysfs gives it a definition that cannot be read");
    const char *terms = listed.terms;
    for (struct term term; term_next(&terms, &term);)
        if (span_is(term.value, "?") && !has_term(typed, term.name))
            return reject(resolver, resolver->text, "it needs a value: %s/%.*s,%.*s=N/", pmu->name,
                          SPAN_ARGUMENTS(name), SPAN_ARGUMENTS(term.name));
    resolver->event->scale = listed.scale;
    memcpy(resolver->event->unit, listed.unit, sizeof listed.unit);
    return RESOLVED;
}

/* A term that stands for a whole event: a listed name, a raw code or a generic name. */
static enum outcome take_whole_event(struct resolver *resolver, const struct pmu *pmu, bool is_core,
                                     struct span name, const char *typed,
                                     struct perf_event_attr *attr)
{
    bool is_miscoded = is_core && generic_is_miscoded(pmu->sysfs, name);
    enum outcome outcome = is_miscoded ? NOT_MINE : take_listed(resolver, pmu, name, typed, attr);
    uint64_t code;
    if (outcome != NOT_MINE)
        return outcome;
    if (raw_code_parse(name, &code)) {
        attr->config = code;
        return RESOLVED;
    }
    struct generic_code generic;
    if (!is_core || !generic_find(name, &generic, NULL) || generic.type == PERF_TYPE_SOFTWARE)
        return NOT_MINE;
    attr->type = generic.type;
    attr->config = generic.config;
    if (resolver->cores.count > 1)
        attr_aim_at_core(attr, pmu);
    return RESOLVED;
}

static enum outcome take_field(struct resolver *resolver, const struct pmu *pmu,
                               const struct term *term, struct perf_event_attr *attr)
{
    uint64_t value;
    if (!term_number(term, &value))
        return reject(resolver, term->value.start, "this is no 64-bit number");
    int status = pmu_set_term(pmu, attr, term->name, value);
    if (status == -ERANGE)
        return reject(resolver, term->value.start, "the value is too large for %.*s",
                      SPAN_ARGUMENTS(term->name));
    if (status == -EOPNOTSUPP)
        return reject(resolver, term->name.start, "sysfs gives %.*s a format that is not supported",
                      SPAN_ARGUMENTS(term->name));
    return status < 0 ? reject_unknown_term(resolver, pmu, term->name) : RESOLVED;
}

/* Whole events go first, so that the other terms override theirs wherever they stand. */
static enum outcome add_part(struct resolver *resolver, const struct pmu *pmu, int core,
                             const char *terms)
{
    struct perf_event_attr attr = {.type = pmu->type};
    const char *whole = NULL, *cursor = terms;
    for (struct term term; !whole && term_next(&cursor, &term);) {
        enum outcome outcome =
            term.value.start ? NOT_MINE
                             : take_whole_event(resolver, pmu, core >= 0, term.name, terms, &attr);
        if (outcome == REJECTED)
            return REJECTED;
        whole = outcome == RESOLVED ? term.name.start : NULL;
    }
    cursor = terms;
    for (struct term term; term_next(&cursor, &term);) {
        enum outcome outcome =
            term.name.start == whole ? RESOLVED : take_common_term(resolver, &term);
        if (outcome == NOT_MINE)
            outcome = take_field(resolver, pmu, &term, &attr);
        if (outcome == REJECTED)
            return REJECTED;
    }
    event_add_part(resolver->set, resolver->event, MAX_OF(core, 0), attr);
    return RESOLVED;
}

/* These open, and then deliver a trace or samples while their count stays 0. */
static bool only_records(const char *pmu)
{
    return list_has_match("intel_pt,intel_bts,cs_etm,arm_spe*,ibs_*", pmu);
}

static void classify_other(struct event *event, const struct pmu *pmu)
{
    event_classify(event);
    event->hardware = event->any_core = false;
    if (only_records(pmu->name))
        event->cause = CAUSE_COUNTS_NOTHING;
    else if (pmu_has(pmu, "cpumask"))
        event->cause = CAUSE_WHOLE_MACHINE;
}

/* Newer versions of perf list print default_core. */
static bool names_every_core(struct span name)
{
    return span_is(name, "cpu") || span_is(name, "default_core");
}

/* armv8_pmuv3 stands for armv8_pmuv3_0 and its like. */
static bool names_core(struct span name, const struct pmu *core)
{
    struct span start = {core->name, MIN_OF(name.length, strlen(core->name))};
    uint64_t number;
    if (names_every_core(name) || span_is(name, core->name))
        return true;
    return start.length == name.length && !memcmp(name.start, start.start, name.length) &&
           *span_end(start) == '_' && parse_unsigned(span_end(start) + 1, &number);
}

static enum outcome resolve_on_pmu(struct resolver *resolver, struct span name, const char *terms)
{
    const struct core_pmus *cores = resolver_cores(resolver);
    struct event *event = resolver->event;
    for (int core = 0; core < cores->count; core++)
        if (names_core(name, &cores->pmus[core]) &&
            add_part(resolver, &cores->pmus[core], core, terms) == REJECTED)
            return REJECTED;
    if (event->part_count) {
        event->hardware = true;
        event_time_other_cores(resolver->set, event, cores);
        return RESOLVED;
    }
    struct pmu pmu;
    if (pmu_find(&pmu, resolver->set->sysfs, name) < 0)
        return NOT_MINE;
    if (add_part(resolver, &pmu, -1, terms) == REJECTED)
        return REJECTED;
    classify_other(event, &pmu);
    return RESOLVED;
}

/* cycles/period=1000/ and its like, or a core PMU's event on a machine that has none. */
static enum outcome resolve_without_pmu(struct resolver *resolver, struct span name,
                                        const char *terms)
{
    bool lacks_core = resolver_cores(resolver)->count == 0 &&
                      (names_every_core(name) || span_is(name, "cpu_core") ||
                       span_is(name, "cpu_atom") || after_prefix(name.start, "armv"));
    enum outcome outcome = lacks_core ? resolve_as_missing(resolver->event, CAUSE_NO_PMU)
                                      : resolve_name(resolver, name, NULL);
    if (outcome == NOT_MINE)
        return reject_unknown_pmu(resolver, name);
    resolver->event->hardware |= lacks_core;
    for (struct term term; outcome == RESOLVED && term_next(&terms, &term);) {
        outcome = take_common_term(resolver, &term);
        if (outcome == NOT_MINE)
            outcome = lacks_core ? RESOLVED
                                 : reject(resolver, term.name.start,
                                          "after an event's name come only name, period and freq");
    }
    return outcome;
}

enum outcome resolve_terms(struct resolver *resolver)
{
    struct span name = span_until(resolver->text, "/");
    const char *terms = span_end(name) + 1;
    resolver->event->source = SOURCE_PMU;
    enum outcome outcome = resolve_on_pmu(resolver, name, terms);
    if (outcome == NOT_MINE)
        outcome = resolve_without_pmu(resolver, name, terms);
    if (outcome == RESOLVED)
        outcome = resolver_take_modifiers(resolver, closing_slash(span_end(name)) + 1);
    return outcome;
}

struct listed_search {
    struct resolver *resolver;
    struct span name;
    enum outcome outcome;
};

static enum outcome add_listed_part(struct resolver *resolver, const struct pmu *pmu, int core,
                                    struct span name)
{
    struct perf_event_attr attr = {.type = pmu->type};
    enum outcome outcome = take_listed(resolver, pmu, name, "", &attr);
    if (outcome == RESOLVED) {
        TEXT_PRINT(resolver->event->meaning, "%s/%.*s/",
                   resolver->event->part_count ? "cpu" : pmu->name, SPAN_ARGUMENTS(name));
        event_add_part(resolver->set, resolver->event, core, attr);
        resolver->event->source = SOURCE_PMU;
    }
    return outcome;
}

static bool try_other_pmu(const char *name, void *context)
{
    struct listed_search *search = context;
    struct pmu pmu;
    if (pmu_find(&pmu, search->resolver->set->sysfs, span_of(name)) == 0)
        search->outcome = add_listed_part(search->resolver, &pmu, 0, search->name);
    if (search->outcome == RESOLVED)
        classify_other(search->resolver->event, &pmu);
    return search->outcome == NOT_MINE;
}

enum outcome resolve_listed(struct resolver *resolver, struct span name, bool others)
{
    const struct core_pmus *cores = resolver_cores(resolver);
    for (int core = 0; core < cores->count; core++)
        if (add_listed_part(resolver, &cores->pmus[core], core, name) == REJECTED)
            return REJECTED;
    if (resolver->event->part_count) {
        resolver->event->hardware = true;
        return RESOLVED;
    }
    struct listed_search search = {resolver, name, NOT_MINE};
    if (others)
        pmus_visit(resolver->set->sysfs, try_other_pmu, &search);
    return search.outcome;
}
