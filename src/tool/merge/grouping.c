/* grouping.c: finds each row's group, and names the groups. */
#include <inttypes.h>

#include "tool/load/lookup.h"
#include "tool/merge/group.h"
#include "tool/merge/pool.h"

static const char *const key_names[] = {"run",  "host", "rank",   "program", "process",
                                        "pool", "name", "thread", "region"};

struct entry {
    struct group group; /* first, so that a group leads to its entry */
    UT_hash_handle hh;
    bool needs_entry; /* another pool has its name */
    char key[];
};

struct grouping {
    unsigned keys;
    struct entry *entries;
    struct lookup_key key;
    struct groups sorted;
};

const char *group_key_name(enum group_key key)
{
    return key_names[__builtin_ctz(key)];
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
        *keys = index < COUNT_OF(key_names) ? *keys | 1U << index : 0;
        if (!*keys)
            break;
    }
    if (!*keys)
        complain("--by does not know '%.*s'; its keys are thread, name, pool, process, program, "
                 "rank, host, run and region",
                 (int)length, item);
    return *keys != 0;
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

static bool is_from_outside(const struct loaded_row *row)
{
    return row->scope == SCOPE_UNATTRIBUTED && (row->notes & NOTE_OUTSIDE);
}

static void add_pool(struct lookup_key *key, const struct loaded_row *row)
{
    char pool[POOL_NAME_SIZE];
    pool_name(row->text[COLUMN_NAME], row->text[COLUMN_PROGRAM], pool);
    key_add(key, pool);
    bool has_program = row->scope != SCOPE_UNATTRIBUTED || is_from_outside(row);
    key_add(key, has_program ? row->text[COLUMN_PROGRAM] : "");
}

static void make_key(struct lookup_key *key, unsigned keys, const struct loaded_row *row)
{
    key->length = 0;
    key_add(key, keys & KEY_RUN ? row->text[COLUMN_RUN] : "");
    if (keys & KEY_HOST)
        key_add(key, row->text[COLUMN_HOST]);
    if (keys & KEY_RANK)
        key_add_bytes(key, &(uint64_t){row_is_rankless(row) ? UINT64_MAX : row->rank}, 8);
    if (keys & KEY_PROGRAM)
        key_add(key, row->text[COLUMN_PROGRAM]);
    if (keys & (KEY_PROCESS | KEY_THREAD)) {
        key_add(key, row->text[COLUMN_PROCESS_ID]);
        key_add_bytes(key, &row->pid, sizeof row->pid);
    }
    if (keys & KEY_THREAD) {
        key_add(key, row->text[COLUMN_THREAD_ID]);
        key_add_bytes(key, &row->tid, sizeof row->tid);
    }
    if (keys & KEY_NAME)
        key_add(key, row->text[COLUMN_NAME]);
    if (keys & KEY_REGION) {
        key_add(key, row->text[COLUMN_PARENT]);
        key_add(key, row->text[COLUMN_REGION]);
    }
    if (keys & KEY_POOL) {
        add_pool(key, row);
        key_add(key, row->text[COLUMN_ENTRY]); /* last: mark_namesakes leaves it off */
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
    struct group *group = grouping_find(grouping, row);
    if (!group) {
        struct entry *entry = must_alloc(1, sizeof *entry + grouping->key.length);
        memcpy(entry->key, grouping->key.bytes, grouping->key.length);
        HASH_ADD_KEYPTR(hh, grouping->entries, entry->key, grouping->key.length, entry);
        group = &entry->group;
    }
    group_add_row(group, row);
    return group;
}

void grouping_visit(const struct loaded_row *row, void *grouping)
{
    grouping_add(grouping, row);
}

static int by_key_without_entry(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    size_t a_length = a->hh.keylen - strlen(a->group.first->text[COLUMN_ENTRY]);
    size_t b_length = b->hh.keylen - strlen(b->group.first->text[COLUMN_ENTRY]);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return memcmp(a->key, b->key, a_length - 1);
}

static void mark_namesakes(struct groups groups)
{
    qsort(groups.list, groups.count, sizeof *groups.list, by_key_without_entry);
    for (size_t index = 1; index < groups.count; index++)
        if (by_key_without_entry(&groups.list[index - 1], &groups.list[index]) == 0)
            ((struct entry *)groups.list[index - 1])->needs_entry =
                ((struct entry *)groups.list[index])->needs_entry = true;
}

static void label_pool(FILE *out, const struct entry *entry, bool with_program)
{
    const struct loaded_row *row = entry->group.first;
    const char *name = row->text[COLUMN_NAME], *program = row->text[COLUMN_PROGRAM];
    char pool[POOL_NAME_SIZE];
    if (row->scope == SCOPE_UNATTRIBUTED) {
        fprintf(out, is_from_outside(row) ? "%s (from outside)" : "(unattributed)%.0s", program);
        return;
    }
    if (entry->group.names_differ)
        pool_name(name, program, pool);
    if (thread_is_unnamed(name, program))
        fputs(program, out);
    else
        fprintf(out, "%s%s%s", with_program ? program : "", with_program ? ": " : "",
                entry->group.names_differ ? pool : name);
    if (entry->needs_entry)
        fprintf(out, *row->text[COLUMN_ENTRY] == '(' ? " %s" : " (%s)", row->text[COLUMN_ENTRY]);
}

static void label_key(FILE *out, const struct entry *entry, unsigned keys, enum group_key key,
                      bool many_programs)
{
    const struct loaded_row *row = entry->group.first;
    const char *const *text = row->text;
    switch (key) {
    case KEY_RUN:
        fputs(text[COLUMN_RUN], out);
        break;
    case KEY_HOST:
        fputs(text[COLUMN_HOST], out);
        break;
    case KEY_RANK:
        fprintf(out, "rank %" PRIu64, row->rank);
        break;
    case KEY_PROGRAM:
        fputs(text[COLUMN_PROGRAM], out);
        break;
    case KEY_PROCESS:
        if (!(keys & KEY_PROGRAM))
            fprintf(out, "%s ", text[COLUMN_PROGRAM]);
        fprintf(out, "[%" PRIu64 "]", row->pid);
        break;
    case KEY_POOL:
        label_pool(out, entry, many_programs && !(keys & (KEY_PROGRAM | KEY_PROCESS)));
        break;
    case KEY_NAME:
        fputs(text[COLUMN_NAME], out);
        break;
    case KEY_THREAD:
        if (!(keys & KEY_NAME))
            fprintf(out, "%s ", text[COLUMN_NAME]);
        fprintf(out, "[%" PRIu64 "]", row->tid ? row->tid : row->pid);
        break;
    case KEY_REGION:
        fprintf(out, "%s%s%s", text[COLUMN_PARENT], *text[COLUMN_PARENT] ? "/" : "",
                text[COLUMN_REGION]);
        break;
    }
}

static void label(struct entry *entry, unsigned keys, bool many_programs)
{
    size_t size;
    free(entry->group.label);
    entry->group.label = NULL;
    FILE *out = open_memstream(&entry->group.label, &size);
    for (unsigned left = keys; out && left;) {
        unsigned key = left & KEY_REGION ? KEY_REGION : left & -left;
        label_key(out, entry, keys, key, many_programs);
        left &= ~key;
        if (left)
            fputs("  ", out);
    }
    if (!out || fclose(out) != 0)
        entry->group.label = must_format("?");
}

static int by_label(const void *left, const void *right)
{
    return strverscmp((*(struct group *const *)left)->label,
                      (*(struct group *const *)right)->label);
}

static int by_weight(const void *left, const void *right)
{
    double a = group_weight(*(struct group *const *)left);
    double b = group_weight(*(struct group *const *)right);
    return a == b ? by_label(left, right) : (a < b) - (a > b);
}

void groups_sort_by_label(struct groups groups)
{
    qsort(groups.list, groups.count, sizeof *groups.list, by_label);
}

void groups_sort_by_weight(struct groups groups)
{
    qsort(groups.list, groups.count, sizeof *groups.list, by_weight);
}

struct groups grouping_sorted(struct grouping *grouping)
{
    struct groups *groups = &grouping->sorted;
    groups->list = must_resize(groups->list, HASH_COUNT(grouping->entries), sizeof *groups->list);
    groups->count = 0;
    const char *program = NULL;
    bool many_programs = false;
    for (struct entry *entry = grouping->entries; entry; entry = entry->hh.next) {
        const struct loaded_row *row = entry->group.first;
        groups->list[groups->count++] = &entry->group;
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
    return *groups;
}
