#include "events/modifiers.h"

/* perf's S, W and b choose how perf itself works, and change nothing here. */
static const char letters[] = "ukhIGHDePSWb";

enum {
    USER = 1 << 0,
    KERNEL = 1 << 1,
    HYPERVISOR = 1 << 2,
    NOT_IDLE = 1 << 3,
    GUEST = 1 << 4,
    HOST = 1 << 5,
    PINNED = 1 << 6,
    EXCLUSIVE = 1 << 7,
    MOST_PRECISE = 3,
};

static const char *add_letters(struct modifiers *modifiers, struct span section)
{
    for (const char *at = section.start; at < span_end(section); at++) {
        if (*at == 'p' && modifiers->precise < MOST_PRECISE) {
            modifiers->precise++;
            continue;
        }
        size_t index = span_until(letters, (char[]){*at, '\0'}).length;
        if (!letters[index])
            return at;
        modifiers->letters |= 1U << index;
    }
    return section.length ? NULL : section.start;
}

static const char *add_section(struct modifiers *modifiers, struct span section)
{
    struct span name = span_until(section.start, "=:");
    const char *at = span_end(name);
    uint64_t value = 1;
    bool has_value = scan_char(&at, '=');
    if (has_value && (!scan_number(&at, &value) || at != span_end(section)))
        return at;
    if (span_is(name, "excl") && value <= 1)
        modifiers->letters |= value ? EXCLUSIVE : 0;
    else if (span_is(name, "pinned") && value <= 1)
        modifiers->letters |= value ? PINNED : 0;
    else if (span_is(name, "precise") && value <= MOST_PRECISE)
        modifiers->precise = (unsigned)value;
    else if (span_is(name, "period") && has_value && value && !modifiers->frequency)
        modifiers->period = value;
    else if (span_is(name, "freq") && has_value && value && !modifiers->period)
        modifiers->frequency = value;
    else
        return has_value ? section.start : add_letters(modifiers, section);
    return NULL;
}

const char *modifiers_add(struct modifiers *modifiers, const char *text)
{
    struct modifiers sum = *modifiers;
    while (*text) {
        scan_char(&text, ':');
        struct span section = span_until(text, ":");
        const char *fault = add_section(&sum, section);
        if (fault)
            return fault;
        text = span_end(section);
    }
    *modifiers = sum;
    return NULL;
}

static void apply_to_part(const struct modifiers *modifiers, struct perf_event_attr *attr,
                          bool had_mode)
{
    unsigned given = modifiers->letters;
    if (given & (USER | KERNEL | HYPERVISOR)) {
        attr->exclude_user = !(given & USER) && (!had_mode || attr->exclude_user);
        attr->exclude_kernel = !(given & KERNEL) && (!had_mode || attr->exclude_kernel);
        attr->exclude_hv = !(given & HYPERVISOR) && (!had_mode || attr->exclude_hv);
    }
    if (given & (GUEST | HOST)) {
        attr->exclude_guest = !(given & GUEST);
        attr->exclude_host = !(given & HOST);
    } else if (modifiers->precise) {
        attr->exclude_guest = 1; /* precise sampling cannot follow the CPU into a guest */
    }
    attr->exclude_idle |= (given & NOT_IDLE) != 0;
    attr->pinned |= (given & PINNED) != 0;
    attr->exclusive |= (given & EXCLUSIVE) != 0;
    if (modifiers->precise)
        attr->precise_ip = modifiers->precise & MOST_PRECISE;
    if (modifiers->period || modifiers->frequency) {
        attr->freq = modifiers->frequency != 0;
        attr->sample_period = attr->freq ? modifiers->frequency : modifiers->period;
    }
}

void modifiers_apply(const struct modifiers *modifiers, struct event *event)
{
    for (int part = 0; part < event->part_count; part++)
        apply_to_part(modifiers, &event->parts[part], event->has_mode);
    if (modifiers->letters & (USER | KERNEL | HYPERVISOR))
        event->has_mode = true;
}

void modifiers_write(const struct modifiers *modifiers, struct text *out)
{
    if (modifiers->letters || modifiers->precise)
        text_put_char(out, ':');
    for (unsigned index = 0; letters[index]; index++)
        if (modifiers->letters >> index & 1)
            text_put_char(out, letters[index]);
    text_put_bytes(out, "ppp", modifiers->precise);
    if (modifiers->period)
        text_format(out, ":period=%lu", modifiers->period);
    if (modifiers->frequency)
        text_format(out, ":freq=%lu", modifiers->frequency);
}
