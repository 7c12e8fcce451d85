/* lookup.c: which source an event's text belongs to. */
#include "events/generic.h"
#include "events/resolve.h"
#include "events/tracepoint.h"
#include "sys/syscall.h"

enum outcome resolve_name(struct resolver *resolver, struct span name, struct text *spelling)
{
    struct event *event = resolver->event;
    struct generic_code generic;
    uint64_t code;
    if (generic_find(name, &generic, spelling)) {
        event_encode(event, generic.type, generic.config);
        event->source = SOURCE_GENERIC;
        event->twin = generic.twin;
        event->from_twin = generic.twin == TWIN_RUNQUEUE_WAIT;
        return RESOLVED;
    }
    if (raw_code_parse(name, &code)) {
        event_encode(event, PERF_TYPE_RAW, code);
        event->source = SOURCE_RAW;
        return RESOLVED;
    }
    const char *portable = resolve_portable(resolver, name);
    if (portable && spelling)
        text_put(spelling, portable);
    return portable ? RESOLVED : NOT_MINE;
}

/* libpfm4 has its own modifiers. perf's, which it does not know, may follow them. */
static enum outcome try_vendor(struct resolver *resolver, const char **complaint)
{
    const char *text = resolver->text;
    enum outcome outcome = resolve_vendor(resolver, text, complaint);
    size_t length = span_of(text).length;
    while (length > 0 && text[length] != ':')
        length--;
    if (outcome != NOT_MINE || !length || modifiers_add(&(struct modifiers){0}, text + length))
        return outcome;
    char storage[EVENT_TEXT_MAX + 1];
    struct text shorter = TEXT_OVER(storage);
    text_put_bytes(&shorter, text, length);
    outcome = resolve_vendor(resolver, shorter.data, complaint);
    return outcome == RESOLVED ? resolver_take_modifiers(resolver, text + length) : outcome;
}

/* Manuals write in capitals what sysfs lists in small letters. This serves where libpfm4 is
 * missing or older than the CPU. */
static enum outcome try_small_letters(struct resolver *resolver, struct span name)
{
    char small[PMU_NAME_SIZE];
    if (name.length >= sizeof small)
        return NOT_MINE;
    for (size_t i = 0; i < name.length; i++)
        small[i] =
            (char)(name.start[i] | (name.start[i] >= 'A' && name.start[i] <= 'Z' ? 0x20 : 0));
    return resolve_listed(resolver, (struct span){small, name.length}, false);
}

static bool is_identifier(struct span word)
{
    for (size_t i = 0; i < word.length; i++)
        if (!is_one_of(word.start[i], "abcdefghijklmnopqrstuvwxyz0123456789_*?"))
            return false;
    return word.length > 0;
}

static bool stop_at_once(const char *name, void *context)
{
    (void)name;
    (void)context;
    return false;
}

/* Without tracefs, what looks like a tracepoint is taken for one that cannot be counted. */
static enum outcome try_hidden_tracepoint(struct resolver *resolver, struct span system)
{
    if (!*span_end(system))
        return NOT_MINE;
    struct span name = span_until(span_end(system) + 1, ":");
    if (!is_identifier(system) || !is_identifier(name))
        return NOT_MINE;
    int status = tracepoints_visit(resolver->set->sysfs, system, name, stop_at_once, NULL);
    if (status == 0)
        return NOT_MINE;
    resolver->event->source = SOURCE_TRACEPOINT;
    resolver->event->cause = CAUSE_NO_TRACEFS;
    resolver->event->fault = status == -EACCES ? FAULT_DENIED : FAULT_UNSUPPORTED;
    return resolver_take_modifiers(resolver, span_end(name));
}

static enum outcome resolve_outside_names(struct resolver *resolver, struct span name,
                                          bool modifiers_follow)
{
    const char *complaint = NULL;
    enum outcome outcome = resolve_tracepoint(resolver);
    if (outcome != NOT_MINE)
        return outcome;
    if (modifiers_follow && (outcome = resolve_listed(resolver, name, true)) != NOT_MINE)
        return outcome == RESOLVED ? resolver_take_modifiers(resolver, span_end(name)) : outcome;
    if ((outcome = try_vendor(resolver, &complaint)) != NOT_MINE)
        return outcome;
    if (modifiers_follow && (outcome = try_small_letters(resolver, name)) != NOT_MINE)
        return outcome == RESOLVED ? resolver_take_modifiers(resolver, span_end(name)) : outcome;
    if (resolve_name(resolver, name, NULL) == RESOLVED) /* the modifiers are at fault */
        return resolver_take_modifiers(resolver, span_end(name));
    if (!modifiers_follow && !complaint)
        outcome = try_hidden_tracepoint(resolver, name);
    return outcome == NOT_MINE ? reject_unknown(resolver, complaint) : outcome;
}

enum outcome resolve_text(struct resolver *resolver, struct text *spelling)
{
    if (after_prefix(resolver->text, "mem:"))
        return resolve_breakpoint(resolver);
    if (*span_end(span_until(resolver->text, "/")))
        return resolve_terms(resolver);
    struct span name = span_until(resolver->text, ":");
    struct modifiers modifiers = resolver->modifiers;
    bool modifiers_follow = !modifiers_add(&modifiers, span_end(name));
    if (!modifiers_follow || resolve_name(resolver, name, spelling) == NOT_MINE)
        return resolve_outside_names(resolver, name, modifiers_follow);
    resolver->modifiers = modifiers;
    return RESOLVED;
}
