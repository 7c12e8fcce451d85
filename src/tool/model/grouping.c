/* grouping.c: finds each row's group, and names the groups. */
#include <inttypes.h>

#include "format/cell.h"
#include "tool/base/lookup.h"
#include "tool/model/group.h"
#include "tool/profile/symbols.h"
#include "tool/read/pool.h"

static const char *const key_names[] = {"job",     "run",      "host",    "rank",   "program",
                                        "process", "pool",     "name",    "thread", "region",
                                        "wait",    "interval", "function"};

struct entry {
    struct group group; /* first, so that a group leads to its entry */
    UT_hash_handle hh;
    bool has_namesake; /* another pool has its name, so the label needs the start routine */
};

struct grouping {
    unsigned keys;
    struct entry *entries, *last;
    struct lookup_key key;
    struct groups sorted;
};

const char *group_key_name(enum group_key key)
{
    return key_names[__builtin_ctz(key)];
}

/* The one whose part of a label comes first. */
static unsigned first_key(unsigned keys)
{
    unsigned leading = keys & (KEY_REGION | KEY_INTERVAL);
    return leading ? leading : keys & -keys;
}

char *group_keys_name(unsigned keys)
{
    char *names = NULL;
    for (; keys; keys &= ~first_key(keys))
        must_append(&names, ", ", "%s", group_key_name(first_key(keys)));
    return names;
}

bool group_keys_parse(const char *list, unsigned *keys)
{
    const char *item = "";
    size_t length = 0;
    *keys = 0;
    for (const char *cursor = list; list_next(&cursor, &item, &length);) {
        size_t index = 0;
        while (index < COUNT_OF(key_names) && !word_is(item, length, key_names[index]))
            index++;
        if (index == COUNT_OF(key_names)) {
            *keys = 0;
            break;
        }
        *keys |= 1U << index;
    }
    if (!*keys)
        complain("--by does not know '%.*s'; its keys are thread, name, pool, process, program, "
                 "rank, host, run, job, region, wait, interval and function",
                 (int)length, item);
    bool has_several = __builtin_popcount(*keys & (KEY_REGION | KEY_WAIT | KEY_INTERVAL)) > 1;
    if (has_several)
        complain("--by takes only one of region, wait and interval, since their rows are separate");
    return *keys && !has_several;
}

struct grouping *grouping_create(unsigned keys)
{
    struct grouping *grouping = must_alloc(1, sizeof *grouping);
    grouping->keys = keys;
    return grouping;
}

void grouping_destroy(struct grouping *grouping)
{
    if (!grouping)
        return;
    for (struct entry *entry = grouping->entries; entry; entry = entry->hh.next)
        group_release(&entry->group);
    HASH_FREE_ALL(grouping->entries);
    free(grouping->key.bytes);
    free(grouping->sorted.list);
    free(grouping);
}

static void add_pool(struct lookup_key *key, const struct loaded_row *row)
{
    char pool[POOL_NAME_SIZE], role[POOL_NAME_SIZE];
    pool_name(row->text[COLUMN_NAME], row->text[COLUMN_PROGRAM], pool);
    key_add(key, pool);
    key_add(key, row_actor(row, role) == role ? role : "");
    bool has_program = row->scope != SCOPE_UNATTRIBUTED || row_is_from_outside(row);
    key_add(key, has_program ? row->text[COLUMN_PROGRAM] : "");
}

/* From outside there is no entry, but the stacks of --waits may have shown the routine. */
static const char *start_of(const struct loaded_row *row)
{
    const char *entry = row->text[COLUMN_ENTRY], *routine = row->text[COLUMN_ROUTINE];
    return *entry == '(' && *routine ? routine : entry;
}

static void make_key(struct lookup_key *key, unsigned keys, const struct loaded_row *row)
{
    key->length = 0;
    key_add(key, keys & KEY_RUN ? row->text[COLUMN_RUN] : "");
    if (keys & KEY_JOB)
        key_add(key, row->text[COLUMN_JOB]);
    if (keys & KEY_INTERVAL)
        key_add_bytes(key, &row->number[COLUMN_TICK], sizeof row->number[COLUMN_TICK]);
    if (keys & KEY_HOST)
        key_add(key, row->text[COLUMN_HOST]);
    if (keys & KEY_RANK) {
        uint64_t rank = row_is_rankless(row) ? UINT64_MAX : row->number[COLUMN_RANK];
        key_add_bytes(key, &rank, sizeof rank);
    }
    if (keys & KEY_PROGRAM)
        key_add(key, row_program(row));
    if (keys & (KEY_PROCESS | KEY_THREAD)) {
        key_add(key, row->text[COLUMN_PROCESS_ID]);
        key_add_bytes(key, &row->number[COLUMN_PID], sizeof row->number[COLUMN_PID]);
    }
    if (keys & KEY_THREAD) {
        key_add(key, row->text[COLUMN_THREAD_ID]);
        key_add_bytes(key, &row->number[COLUMN_TID], sizeof row->number[COLUMN_TID]);
    }
    if (keys & KEY_NAME)
        key_add(key, row->text[COLUMN_NAME]);
    if (keys & KEY_REGION) {
        key_add(key, row->text[COLUMN_PARENT]);
        key_add(key, row->text[COLUMN_REGION]);
    }
    if (keys & KEY_WAIT) {
        key_add(key, wait_kind_name(wait_kind_named(row->text[COLUMN_WAIT])));
        key_add(key, row->text[COLUMN_OBJECT]);
        key_add(key, row->text[COLUMN_SITE]);
    }
    if (keys & KEY_POOL) {
        add_pool(key, row);
        key_add(key, start_of(row)); /* last: mark_namesakes leaves it off */
    }
}

struct group *grouping_find(struct grouping *grouping, const struct loaded_row *row)
{
    struct entry *entry;
    make_key(&grouping->key, grouping->keys, row);
    HASH_FIND(hh, grouping->entries, grouping->key.bytes, grouping->key.length, entry);
    return entry ? &entry->group : NULL;
}

struct group *grouping_add(struct grouping *grouping, const struct loaded_row *row)
{
    struct lookup_key *key = &grouping->key;
    struct entry *entry = grouping->last;
    make_key(key, grouping->keys, row);
    if (!entry || entry->hh.keylen != key->length ||
        memcmp(entry->hh.key, key->bytes, key->length) != 0)
        entry = grouping->last = HASH_GET(grouping->entries, key->bytes, key->length);
    group_add_row(&entry->group, row);
    entry->group.tick = grouping->keys & KEY_INTERVAL ? row->number[COLUMN_TICK] : 0;
    return &entry->group;
}

static int by_key_without_entry(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    size_t a_length = a->hh.keylen - strlen(start_of(a->group.first));
    size_t b_length = b->hh.keylen - strlen(start_of(b->group.first));
    return a_length != b_length ? ORDER_OF(a_length, b_length)
                                : memcmp(a->hh.key, b->hh.key, a_length - 1);
}

static void mark_namesakes(struct groups groups)
{
    qsort(groups.list, groups.count, sizeof *groups.list, by_key_without_entry);
    for (size_t index = 1; index < groups.count; index++) {
        if (by_key_without_entry(&groups.list[index - 1], &groups.list[index]) == 0) {
            ((struct entry *)groups.list[index - 1])->has_namesake = true;
            ((struct entry *)groups.list[index])->has_namesake = true;
        }
    }
}

static char *pool_label(const struct entry *entry, bool with_program)
{
    const struct loaded_row *row = entry->group.first;
    const char *name = row->text[COLUMN_NAME], *program = row->text[COLUMN_PROGRAM];
    if (row_is_from_outside(row))
        return must_format("%s (from outside)", program);
    if (row->scope == SCOPE_UNATTRIBUTED)
        return must_format(row_is_remainder(row) && entry->has_namesake ? REMAINDER_ENTRY
                                                                        : UNATTRIBUTED_NAME);

    char pool[POOL_NAME_SIZE], role[POOL_NAME_SIZE], *label = NULL;
    const char *actor = row_actor(row, role);
    bool is_unnamed = thread_is_unnamed(name, program);
    pool_name(name, program, pool);
    if (is_unnamed || with_program || actor == role)
        label = must_format("%s", actor);
    if (!is_unnamed)
        must_append(&label, ": ", "%s", entry->group.names_differ ? pool : name);
    char *routine = routine_name(row->text[COLUMN_ROUTINE], row->text[COLUMN_ENTRY]);
    if (entry->has_namesake || (is_unnamed && *row->text[COLUMN_ROUTINE]))
        must_append(&label, " ", *routine == '(' ? "%s" : "(%s)", routine);
    free(routine);
    return label;
}

/* "name [12]", or just the number where the label has the name already. */
static char *numbered(const char *name, bool is_named, uint64_t number)
{
    return must_format("%s%s[%" PRIu64 "]", is_named ? "" : name, is_named ? "" : " ", number);
}

/* 09:15:02.100, in UTC. */
static char *time_of_day(uint64_t unix_ns)
{
    char storage[32];
    struct text stamp = TEXT_OVER(storage);
    cell_put_time(&stamp, unix_ns);
    return must_format("%.12s", stamp.data + strlen("2026-01-31T"));
}

static char *key_label(const struct entry *entry, unsigned keys, enum group_key key,
                       bool many_programs)
{
    const struct loaded_row *row = entry->group.first;
    const char *const *text = row->text;
    char role[POOL_NAME_SIZE];
    uint64_t pid = row->number[COLUMN_PID], tid = row->number[COLUMN_TID];
    switch (key) {
    case KEY_JOB:
        return must_format("%s", *text[COLUMN_JOB] ? text[COLUMN_JOB] : "(unknown)");
    case KEY_RUN:
    case KEY_HOST:
        return must_format("%s", text[key == KEY_RUN ? COLUMN_RUN : COLUMN_HOST]);
    case KEY_RANK:
        return entry->group.is_launcher ? must_format("(launcher)")
                                        : must_format("rank %" PRIu64, row->number[COLUMN_RANK]);
    case KEY_PROGRAM:
        return must_format("%s", row_program(row));
    case KEY_PROCESS:
        return numbered(row_actor(row, role), keys & KEY_PROGRAM && !*text[COLUMN_TITLE], pid);
    case KEY_POOL:
        return pool_label(entry, many_programs && !(keys & (KEY_PROGRAM | KEY_PROCESS)));
    case KEY_NAME:
        return must_format("%s", text[COLUMN_NAME]);
    case KEY_THREAD:
        return numbered(tid == pid && row_actor(row, role) == role ? role : text[COLUMN_NAME],
                        keys & KEY_NAME, tid ? tid : pid);
    case KEY_WAIT:
        return row_wait_label(row);
    case KEY_INTERVAL:
        return time_of_day(entry->group.start_ns);
    default:
        return must_format("%s%s%s", text[COLUMN_PARENT], *text[COLUMN_PARENT] ? "/" : "",
                           text[COLUMN_REGION]);
    }
}

static void label(struct entry *entry, unsigned keys, bool many_programs)
{
    free(entry->group.label);
    entry->group.label = keys ? NULL : must_format("%s", "");
    for (unsigned left = keys; left; left &= ~first_key(left)) {
        char *part = key_label(entry, keys, first_key(left), many_programs);
        must_append(&entry->group.label, "  ", "%s", part);
        free(part);
    }
    if (keys == KEY_PROCESS && entry->group.remainder.rows == entry->group.rows)
        must_append(&entry->group.label, " ", REMAINDER_ENTRY);
}

static int by_label(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    return a->tick != b->tick ? ORDER_OF(a->tick, b->tick) : strverscmp(a->label, b->label);
}

static int by_weight(const void *left, const void *right)
{
    double a = group_weight(*(struct group *const *)left);
    double b = group_weight(*(struct group *const *)right);
    return a == b ? by_label(left, right) : ORDER_OF(b, a);
}

struct groups groups_copy(struct groups groups)
{
    struct groups copy = {must_alloc(groups.count, sizeof *groups.list), groups.count,
                          groups.grouping};
    for (size_t index = 0; index < groups.count; index++)
        copy.list[index] = groups.list[index];
    return copy;
}

void groups_sort_by_label(struct groups groups)
{
    qsort(groups.list, groups.count, sizeof *groups.list, by_label);
}

void groups_sort_by_weight(struct groups groups)
{
    qsort(groups.list, groups.count, sizeof *groups.list, by_weight);
}

struct groups grouping_sorted(struct grouping *grouping, bool rankless_is_launcher)
{
    struct groups *groups = &grouping->sorted;
    groups->list = must_resize(groups->list, HASH_COUNT(grouping->entries), sizeof *groups->list);
    groups->count = 0;
    groups->grouping = grouping;
    const char *program = NULL;
    bool many_programs = false;
    for (struct entry *entry = grouping->entries; entry; entry = entry->hh.next) {
        const struct loaded_row *row = entry->group.first;
        groups->list[groups->count++] = &entry->group;
        entry->group.is_launcher =
            (grouping->keys & KEY_RANK) && rankless_is_launcher && row_is_rankless(row);
        /* A program with named threads needs naming only beside another such program. */
        if (row->scope == SCOPE_UNATTRIBUTED ||
            thread_is_unnamed(row->text[COLUMN_NAME], row->text[COLUMN_PROGRAM]))
            continue;
        many_programs |= program && strcmp(program, row->text[COLUMN_PROGRAM]) != 0;
        program = row->text[COLUMN_PROGRAM];
    }
    if (grouping->keys & KEY_POOL)
        mark_namesakes(*groups);
    for (struct entry *entry = grouping->entries; entry; entry = entry->hh.next)
        label(entry, grouping->keys, many_programs);
    groups_sort_by_weight(*groups);
    for (size_t place = 0; place < groups->count; place++)
        groups->list[place]->place = place;
    return *groups;
}
