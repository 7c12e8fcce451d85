/* breakpoint.c: mem:ADDRESS[/LENGTH][:ACCESS], which counts a thread's accesses to one place. */
#include <linux/hw_breakpoint.h>

#include "events/generic.h"
#include "events/resolve.h"

static unsigned access_bit(char letter)
{
    if (letter == 'r')
        return HW_BREAKPOINT_R;
    return letter == 'w' ? HW_BREAKPOINT_W : HW_BREAKPOINT_X;
}

enum outcome resolve_breakpoint(struct resolver *resolver)
{
    const char *at = after_prefix(resolver->text, "mem:");
    uint64_t address, length = 0;
    if (!scan_number(&at, &address) || (*at && !is_one_of(*at, "/:")))
        return reject(resolver, at, "a breakpoint is mem:ADDRESS[/LENGTH][:rwx]");
    if (scan_char(&at, '/')) {
        const char *digits = at;
        if (!scan_number(&at, &length) || length < 1 || length > 8 || (*at && *at != ':'))
            return reject(resolver, digits, "a breakpoint's length is 1 to 8 bytes");
    }
    unsigned access = 0;
    if (*at == ':' && is_one_of(at[1], "rwx"))
        for (at++; *at && *at != ':'; at++) {
            access |= access_bit(*at);
            if (!is_one_of(*at, "rwx") || access > HW_BREAKPOINT_X)
                return reject(resolver, at, "a breakpoint's access is r, w, rw or x");
        }
    struct event *event = resolver->event;
    event_encode(event, PERF_TYPE_BREAKPOINT, 0);
    event->source = SOURCE_BREAKPOINT;
    event->kernel_only = address >> 63;
    event->parts->bp_type = access ? access : HW_BREAKPOINT_RW;
    event->parts->bp_addr = address;
    uint64_t usual_length = access == HW_BREAKPOINT_X ? sizeof(long) : 4;
    event->parts->bp_len = length ? length : usual_length;
    return resolver_take_modifiers(resolver, at);
}
