#include <errno.h>
#include <string.h>

#include "events/generic.h"

static bool resolve(struct event *event, const char *item, size_t length)
{
    struct text name = TEXT_OVER(event->name);
    bool has_mode = length > 2 && item[length - 2] == ':' && strchr("uk", item[length - 1]);
    if (!generic_resolve(event, item, length - 2 * has_mode, &name)) {
        text_put_bytes(&name, item, length);
        event->fault = FAULT_UNKNOWN_NAME;
        return false;
    }
    if (has_mode) {
        text_put_bytes(&name, item + length - 2, 2);
        event->has_mode = true;
        event->twin = TWIN_NONE;
        event->only_part.exclude_hv = 1;
        event->only_part.exclude_kernel = item[length - 1] == 'u';
        event->only_part.exclude_user = item[length - 1] == 'k';
    }
    event->group = event->hardware;
    return true;
}

int events_parse(struct event_set *set, const char *list, const char *sysfs, struct text *error)
{
    set->is_default = !list;
    set->sysfs = sysfs;
    list = list ? list : DEFAULT_EVENTS;
    int status = 0;
    const char *item;
    size_t length;
    while (set->count < EVENTS_MAX && list_next(&list, &item, &length))
        if (!resolve(&set->events[set->count++], item, length) && status == 0) {
            text_format(error, "unknown event '%.*s'", (int)length, item);
            status = -EINVAL;
        }
    return status;
}

void event_describe(const struct event *event, struct text *out)
{
    text_format(out, "%s: type=%u config=0x%llx", event->name, event->only_part.type,
                event->only_part.config);
}
