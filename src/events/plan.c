/* plan.c: a set as text. It is the structures' own bytes, so only this build can read it: two
 * hex digits for a byte, and a capital letter for a run of 1 to 26 zeros. */
#include <string.h>

#include "events/event.h"
#include "sys/file.h"

enum {
    LONGEST_RUN = 26,
    SEAL_DIGITS = 16,
};

#define SET_BYTES offsetof(struct event_set, sysfs)
#define EVENT_BYTES offsetof(struct event, only_part)

static uint64_t hash_more(uint64_t hash, const char *string)
{
    do
        hash = (hash ^ (unsigned char)*string) * UINT64_C(0x100000001b3); /* FNV-1a */
    while (*string++);
    return hash;
}

/* Covers the plan's body and all that it depends on. PMU numbers last for one boot. */
static uint64_t seal_of(const char *body, const char *list, const char *sysfs)
{
    char boot[40] = "";
    file_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    uint64_t hash = hash_more(sizeof(struct event_set), PCSHIM_VERSION);
    hash = hash_more(hash_more(hash, boot), list ? list : "\1");
    return hash_more(hash_more(hash, sysfs ? sysfs : ""), body);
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
    text_put_char(plan, '.');
    put_block(plan, set, SET_BYTES);
    for (const struct event *event = set->events; event < set->events + set->count; event++) {
        put_block(plan, event, EVENT_BYTES);
        put_block(plan, event->parts, (size_t)event->part_count * sizeof *event->parts);
    }
    if (plan->overflowed)
        return;
    char digits[SEAL_DIGITS + 1];
    struct text seal = TEXT_OVER(digits);
    text_put_padded(&seal, seal_of(plan->data + start + SEAL_DIGITS, list, sysfs), 16, SEAL_DIGITS);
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
    if (!plan || !scan_unsigned(&plan, 16, &seal) || *plan != '.' ||
        seal != seal_of(plan, list, sysfs))
        return false;
    plan++;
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
