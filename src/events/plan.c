/* plan.c: a set as text: SEAL.BOOT_TIME.BOOT_ID.BYTES. These are the structures' own, so only this
 * build can read them: two hex digits for a byte, and a capital letter for 1 to 26 zeros. */
#include <string.h>

#include "events/event.h"
#include "sys/file.h"
#include "sys/syscall.h"

enum {
    LONGEST_RUN = 26,
    SEAL_DIGITS = 16,
};

#define SET_BYTES offsetof(struct event_set, sysfs)
#define EVENT_BYTES offsetof(struct event, only_part)

/* Covers the plan's body and the settings that it depends on. */
static uint64_t seal_of(const char *body, const char *list, const char *sysfs)
{
    uint64_t digest = text_digest(sizeof(struct event_set), PCSHIM_VERSION);
    digest = text_digest(digest, list ? list : "\1");
    digest = text_digest(digest, sysfs ? sysfs : "");
    return text_digest(digest, body);
}

static uint64_t boot_id(void)
{
    char id[40];
    boot_id_read(id);
    return text_digest(0, id);
}

/* To the nanosecond. It stays the same until the clock is set or the machine sleeps. */
static uint64_t boot_time_ns(void)
{
    return sys_clock_ns(CLOCK_REALTIME_COARSE) - sys_clock_ns(CLOCK_MONOTONIC_COARSE);
}

static bool take_field(const char **cursor, uint64_t *value)
{
    return scan_unsigned(cursor, 16, value) && scan_char(cursor, '.');
}

/* PMU numbers last for one boot. Its time is much cheaper to ask for than its id. */
static bool take_this_boot(const char **cursor)
{
    uint64_t time_ns, id;
    return take_field(cursor, &time_ns) && take_field(cursor, &id) &&
           (time_ns == boot_time_ns() || id == boot_id());
}

static void put_block(struct text *plan, const void *block, size_t size)
{
    const unsigned char *bytes = block;
    for (size_t at = 0; at < size;) {
        size_t run = 0;
        while (run < LONGEST_RUN && at + run < size && bytes[at + run] == 0)
            run++;
        if (run)
            text_put_char(plan, (char)('A' + run - 1));
        else
            text_put_padded(plan, bytes[at], 16, 2);
        at += MAX_OF(run, 1);
    }
}

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* The block is already zeroed. */
static bool take_block(const char **cursor, void *block, size_t size)
{
    const char *text = *cursor;
    size_t at = 0;
    while (at < size) {
        if (*text >= 'A' && *text <= 'Z') {
            at += (size_t)(*text++ - 'A' + 1);
            continue;
        }
        if (hex_value(text[0]) < 0 || hex_value(text[1]) < 0)
            return false;
        ((unsigned char *)block)[at++] =
            (unsigned char)(hex_value(text[0]) << 4 | hex_value(text[1]));
        text += 2;
    }
    *cursor = text;
    return at == size;
}

void events_write_plan(const struct event_set *set, const char *list, const char *sysfs,
                       struct text *plan)
{
    size_t start = plan->length;
    text_put_padded(plan, 0, 16, SEAL_DIGITS);
    text_format(plan, ".%lx.%lx.", boot_time_ns(), boot_id());
    put_block(plan, set, SET_BYTES);
    for (const struct event *event = set->events; event < set->events + set->count; event++) {
        put_block(plan, event, EVENT_BYTES);
        put_block(plan, event->parts, (size_t)event->part_count * sizeof *event->parts);
    }
    if (plan->overflowed)
        return;
    const char *body = plan->data + start + SEAL_DIGITS + 1;
    char digits[SEAL_DIGITS + 1];
    struct text seal = TEXT_OVER(digits);
    text_put_padded(&seal, seal_of(body, list, sysfs), 16, SEAL_DIGITS);
    memcpy(plan->data + start, digits, SEAL_DIGITS);
}

static bool take_event(const char **cursor, struct event_set *set, int index)
{
    struct event *event = &set->events[index];
    if (!take_block(cursor, event, EVENT_BYTES) || (unsigned)event->part_count > EVENT_PARTS_MAX ||
        event->repeats > index || event->name[EVENT_NAME_SIZE - 1])
        return false;
    event->parts = event->part_count > 1 ? set->part_storage[index] : &event->only_part;
    return take_block(cursor, event->parts, (size_t)event->part_count * sizeof *event->parts);
}

bool events_read_plan(struct event_set *set, const char *list, const char *sysfs, const char *plan)
{
    uint64_t seal;
    if (!plan || !take_field(&plan, &seal) || seal != seal_of(plan, list, sysfs) ||
        !take_this_boot(&plan))
        return false;
    bool whole = take_block(&plan, set, SET_BYTES) && (unsigned)set->count <= EVENTS_MAX;
    for (int i = 0; whole && i < set->count; i++)
        whole = take_event(&plan, set, i);
    if (!whole || *plan) {
        memset(set, 0, sizeof *set);
        return false;
    }
    set->sysfs = sysfs;
    return true;
}
