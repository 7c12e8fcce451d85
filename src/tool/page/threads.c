#include "tool/page/threads.h"

#include "tool/load/lookup.h"

struct page_threads threads_create(size_t limit)
{
    return (struct page_threads){.limit = limit,
                                 .list = must_alloc(2 * limit, sizeof(struct kept_thread)),
                                 .pools = grouping_create(KEY_POOL),
                                 .processes = grouping_create(KEY_PROCESS),
                                 .hosts = grouping_create(KEY_HOST)};
}

static int by_cpu_time(const void *left, const void *right)
{
    const struct loaded_row *a = ((const struct kept_thread *)left)->row;
    const struct loaded_row *b = ((const struct kept_thread *)right)->row;
    uint64_t a_ns = row_count(a, METRIC_CPU_NS).value, b_ns = row_count(b, METRIC_CPU_NS).value;
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns)
                        : strverscmp(a->text[COLUMN_THREAD_ID], b->text[COLUMN_THREAD_ID]);
}

static void keep_busiest(struct page_threads *threads)
{
    qsort(threads->list, threads->count, sizeof *threads->list, by_cpu_time);
    for (; threads->count > threads->limit; threads->left_out++)
        free(threads->list[--threads->count].row);
}

void threads_add(struct page_threads *threads, const struct loaded_row *row)
{
    const struct group *pool = grouping_add(threads->pools, row);
    const struct group *process = grouping_add(threads->processes, row);
    grouping_add(threads->hosts, row);
    /* A program that was counted from outside has this one row to stand for it. */
    if (row->scope == SCOPE_UNATTRIBUTED && (row->notes & NOTE_NO_THREAD))
        return;
    if (threads->count == 2 * threads->limit)
        keep_busiest(threads);
    threads->list[threads->count++] = (struct kept_thread){row_copy(row), pool, process, NULL};
}

void threads_settle(struct page_threads *threads)
{
    keep_busiest(threads);
    threads->sorted_pools = grouping_sorted(threads->pools);
}

void threads_release(struct page_threads *threads)
{
    for (size_t index = 0; index < threads->count; index++) {
        free(threads->list[index].row);
        json_decref(threads->list[index].strip);
    }
    free(threads->list);
    grouping_destroy(threads->pools);
    grouping_destroy(threads->processes);
    grouping_destroy(threads->hosts);
}

struct listed {
    UT_hash_handle hh;
    const struct group *group;
    size_t index;
};

/* The lines of one table: its heaviest groups, and any others that a kept thread belongs to. */
struct listing {
    const struct page_columns *columns;
    json_t *(*describe)(const struct page_columns *columns, const struct group *group);
    json_t *lines;
    struct listed *listed;
};

static json_t *index_in(struct listing *listing, const struct group *group)
{
    struct listed *entry;
    HASH_FIND_PTR(listing->listed, &group, entry);
    if (!entry) {
        entry = must_alloc(1, sizeof *entry);
        entry->group = group;
        entry->index = json_array_size(listing->lines);
        HASH_ADD_PTR(listing->listed, group, entry);
        json_array_append_new(listing->lines, listing->describe(listing->columns, group));
    }
    return json_count(entry->index);
}

static void list_heaviest(struct listing *listing, struct groups groups, size_t limit)
{
    listing->lines = json_array();
    for (size_t index = 0; index < MIN_OF(groups.count, limit); index++)
        json_decref(index_in(listing, groups.list[index]));
}

static void hand_over(struct listing *listing, json_t *run, const char *name)
{
    json_object_set_new(run, name, listing->lines);
    HASH_FREE_ALL(listing->listed);
}

static json_t *describe_process(const struct page_columns *columns, const struct group *group)
{
    const struct loaded_row *row = group->first;
    json_t *line = line_of(columns, group);
    json_object_set_new(line, "command", shown_text(row->text[COLUMN_COMMAND]));
    json_object_set_new(line, "host", shown_text(row->text[COLUMN_HOST]));
    json_object_set_new(line, "rank", row_is_rankless(row) ? json_null() : json_count(row->rank));
    return line;
}

static json_t *describe_thread(const struct page_columns *columns, const struct loaded_row *row,
                               uint64_t zero_ns)
{
    struct group alone = {0};
    group_add_row(&alone, row);
    bool is_thread = row->scope == SCOPE_THREAD;
    json_t *line =
        json_pack("{so so so so so}", "label",
                  shown_text(row->text[is_thread ? COLUMN_NAME : COLUMN_PROGRAM]), "tid",
                  json_count(is_thread ? row->tid : row->pid), "start",
                  row->start_ns ? json_count(growth(zero_ns, row->start_ns)) : json_null(), "end",
                  shown_text(row->text[COLUMN_END]), "cells", cells_of(columns, &alone));
    if (!is_thread)
        json_object_set_new(line, "isProcess", json_true());
    group_release(&alone);
    return line;
}

void threads_describe(const struct page_threads *threads, const struct page_columns *columns,
                      uint64_t zero_ns, json_t *run)
{
    struct listing pools = {columns, line_of, NULL, NULL}, hosts = pools;
    struct listing processes = {columns, describe_process, NULL, NULL};
    list_heaviest(&pools, threads->sorted_pools, threads->limit);
    list_heaviest(&processes, grouping_sorted(threads->processes), threads->limit);
    list_heaviest(&hosts, grouping_sorted(threads->hosts), threads->limit);
    json_t *lines = json_array();
    for (size_t index = 0; index < threads->count; index++) {
        const struct kept_thread *thread = &threads->list[index];
        json_t *line = describe_thread(columns, thread->row, zero_ns);
        json_object_set_new(line, "pool", index_in(&pools, thread->pool));
        json_object_set_new(line, "process", index_in(&processes, thread->process));
        if (thread->strip)
            json_object_set(line, "strip", thread->strip);
        json_array_append_new(lines, line);
    }
    json_object_set_new(run, "threads", lines);
    json_object_set_new(run, "threadsLeftOut", json_count(threads->left_out));
    hand_over(&pools, run, "pools");
    hand_over(&processes, run, "processes");
    hand_over(&hosts, run, "hosts");
}
