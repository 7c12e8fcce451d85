#include "tool/read/window.h"

#include <string.h>

#include "format/settings.h"
#include "tool/base/message.h"
#include "tool/read/values.h"

/* Only 0 needs no unit. */
static bool read_duration(const char *text, uint64_t *ns)
{
    return duration_parse(text, 1, ns) && (*ns == 0 || text[strspn(text, "0123456789. ")]) &&
           *ns < NS_PER_S * NS_PER_S;
}

static bool read_moment(const char *option, const char *text, struct moment *moment)
{
    if (!text)
        return true;
    moment->kind = *text == '-' ? MOMENT_BEFORE_END : MOMENT_AFTER_START;
    if (read_duration(text + (*text == '-' || *text == '+'), &moment->ns))
        return true;
    moment->kind = MOMENT_ABSOLUTE;
    if (value_read_time(text, &moment->ns))
        return true;
    complain("%s '%s' is not a time; give one with a unit from the run's start (90s, 1.5m, "
             "500ms), from its end (-10s), or in UTC (2026-01-31T09:15:02Z)",
             option, text);
    return false;
}

bool window_parse(struct window *window, const char *from, const char *to)
{
    *window = (struct window){{MOMENT_ABSOLUTE, 0}, {MOMENT_ABSOLUTE, UINT64_MAX}};
    if (!read_moment("--from", from, &window->from) || !read_moment("--to", to, &window->to))
        return false;
    if (from && to && window->from.kind == window->to.kind &&
        (window->from.kind == MOMENT_BEFORE_END ? window->from.ns <= window->to.ns
                                                : window->from.ns >= window->to.ns)) {
        complain("--from %s is not before --to %s", from, to);
        return false;
    }
    return true;
}

uint64_t moment_in_run(struct moment moment, uint64_t start_ns, uint64_t end_ns)
{
    if (moment.kind == MOMENT_AFTER_START)
        return start_ns + moment.ns;
    return moment.kind == MOMENT_BEFORE_END ? growth(moment.ns, end_ns) : moment.ns;
}
