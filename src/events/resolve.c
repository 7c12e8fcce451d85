#include "events/resolve.h"

const struct core_pmus *resolver_cores(struct resolver *resolver)
{
    if (resolver->cores.count < 0)
        core_pmus_find(&resolver->cores, resolver->set->sysfs);
    return &resolver->cores;
}

enum outcome reject(struct resolver *resolver, const char *at, const char *format, ...)
{
    if (resolver->failed)
        return REJECTED;
    resolver->failed = true;
    if (at)
        text_format(resolver->error, "bad event '%s' at position %zu of the list: ", resolver->text,
                    resolver->position + (size_t)(at - resolver->text));
    va_list arguments;
    va_start(arguments, format);
    text_vformat(resolver->error, format, arguments);
    va_end(arguments);
    return REJECTED;
}

enum outcome resolver_take_modifiers(struct resolver *resolver, const char *modifiers)
{
    const char *fault = modifiers_add(&resolver->modifiers, modifiers);
    if (!fault)
        return RESOLVED;
    return reject(resolver, fault,
                  "%s modifier; there are u, k, h, I, G, H, D, e, p, excl, precise=0..3, and "
                  "period=N or freq=N",
                  *fault ? "unknown" : "missing");
}

enum outcome resolve_as_missing(struct event *event, enum event_cause cause)
{
    event_lack(event, cause);
    return RESOLVED;
}

struct perf_event_attr *event_add_part(struct event_set *set, struct event *event, int core,
                                       struct perf_event_attr attr)
{
    if (event->part_count == 1) {
        struct perf_event_attr *storage = set->part_storage[event - set->events];
        storage[0] = event->parts[0];
        event->parts = storage;
    } else if (event->part_count == 0) {
        event->parts = &event->only_part;
    }
    int part = event->part_count++;
    event->part_cores[part] = (uint8_t)core;
    event->parts[part] = attr;
    event->parts[part].size = sizeof attr;
    return &event->parts[part];
}
