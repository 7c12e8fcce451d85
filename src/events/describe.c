/* describe.c: an event's encoding as text. */
#include "events/event.h"

static void put_if_set(struct text *out, const char *name, uint64_t value)
{
    if (value)
        text_format(out, " %s=%lu", name, value);
}

void attr_describe(const struct perf_event_attr *attr, struct text *out)
{
    text_format(out, "type=%u config=0x%llx config1=0x%llx config2=0x%llx", attr->type,
                attr->config, attr->config1, attr->config2);
    text_format(out, " exclude_user=%d exclude_kernel=%d", (int)attr->exclude_user,
                (int)attr->exclude_kernel);
    put_if_set(out, "exclude_hv", attr->exclude_hv);
    put_if_set(out, "exclude_idle", attr->exclude_idle);
    put_if_set(out, "exclude_host", attr->exclude_host);
    put_if_set(out, "exclude_guest", attr->exclude_guest);
    put_if_set(out, "pinned", attr->pinned);
    put_if_set(out, "exclusive", attr->exclusive);
    put_if_set(out, "precise_ip", attr->precise_ip);
    put_if_set(out, attr->freq ? "sample_freq" : "sample_period", attr->sample_period);
    put_if_set(out, "bp_type", attr->bp_type);
}

void event_describe(const struct event *event, struct text *out)
{
    text_format(out, "%s: ", event->name);
    if (event->from_twin) {
        text_put(out, event->twin == TWIN_RUNQUEUE_WAIT ? "from the scheduler's statistics, in ns"
                                                        : "from the kernel's accounting");
        return;
    }
    if (*event->meaning)
        text_format(out, "%s, ", event->meaning);
    if (event->part_count == 0)
        text_put(out, "no encoding on this machine");
    for (int part = 0; part < event_counting_parts(event); part++) {
        text_put(out, part ? " + " : "");
        attr_describe(&event->parts[part], out);
    }
    if (event->scale.mantissa)
        text_format(out, " scale=%lue%d", event->scale.mantissa, event->scale.exponent);
    if (*event->unit)
        text_format(out, " unit=%s", event->unit);
}
