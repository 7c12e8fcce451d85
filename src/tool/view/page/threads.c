#include "tool/view/page/threads.h"

#include "tool/base/lookup.h"

struct page_threads threads_create(const struct run_summary *run, size_t limit)
{
    return (struct page_threads){
        .run = run, .limit = limit, .list = must_alloc(2 * limit, sizeof(struct kept_thread))};
}

static int by_cpu_time(const void *left, const void *right)
{
    const struct loaded_row *a = ((const struct kept_thread *)left)->row;
    const struct loaded_row *b = ((const struct kept_thread *)right)->row;
    uint64_t a_ns = row_amount(a, AMOUNT_CPU_NS).value, b_ns = row_amount(b, AMOUNT_CPU_NS).value;
    return a_ns != b_ns ? ORDER_OF(b_ns, a_ns)
                        : strverscmp(a->text[COLUMN_THREAD_ID], b->text[COLUMN_THREAD_ID]);
}

void threads_settle(struct page_threads *threads)
{
    qsort(threads->list, threads->count, sizeof *threads->list, by_cpu_time);
    while (threads->count > threads->limit) {
        free(threads->list[--threads->count].row);
        threads->left_out++;
    }
}

void threads_add(struct page_threads *threads, const struct loaded_row *row)
{
    const struct group *pool = grouping_find(threads->run->pools.grouping, row);
    const struct group *process = grouping_find(threads->run->processes.grouping, row);
    /* A program that was counted from outside has this one row to stand for it. */
    if (!pool || !process || (row->scope == SCOPE_UNATTRIBUTED && !row_is_from_outside(row)))
        return;
    if (threads->count == 2 * threads->limit)
        threads_settle(threads);
    threads->list[threads->count++] = (struct kept_thread){row_copy(row), pool, process, NULL};
}

void threads_release(struct page_threads *threads)
{
    for (size_t index = 0; index < threads->count; index++) {
        free(threads->list[index].row);
        json_decref(threads->list[index].strip);
    }
    free(threads->list);
}

/* A table has its heaviest groups, and any others that a kept thread belongs to. */
struct listed {
    UT_hash_handle hh;
    size_t index;
};

static json_t *index_in(struct listing *listing, struct listed **others, const struct group *group,
                        size_t limit)
{
    if (group->place < limit)
        return json_count(group->place);
    struct listed *entry = HASH_GET(*others, &group->place, sizeof group->place);
    if (!entry->index) {
        entry->index = json_array_size(listing->lines);
        listing_add(listing, group);
    }
    return json_count(entry->index);
}

static json_t *add_thread(struct listing *listing, const struct column *busy,
                          const struct loaded_row *row)
{
    bool is_thread = row->scope == SCOPE_THREAD;
    struct group alone = {
        .label = must_format("%s", row->text[is_thread ? COLUMN_NAME : COLUMN_PROGRAM])};
    group_add_row(&alone, row);
    struct line own = listing->total;
    own.group = &alone;
    struct datum share = column_read(busy, &own);
    json_t *line = listing_add(listing, &alone);
    json_object_update_new(
        line, json_pack("{so so so so so sb}", "tid",
                        json_count(row->number[is_thread ? COLUMN_TID : COLUMN_PID]), "start",
                        row->start_ns ? json_count(growth(listing->run->zero_ns, row->start_ns))
                                      : json_null(),
                        "wall", json_count(row_amount(row, AMOUNT_WALL_NS).value), "busy",
                        share.kind == DATUM_REAL ? json_real(share.number) : json_null(), "end",
                        shown_text(row->text[COLUMN_END]), "isProcess", !is_thread));
    group_release(&alone);
    return line;
}

void threads_describe(const struct page_threads *threads, const struct report *report,
                      json_t *object)
{
    const struct run_summary *run = threads->run;
    const struct column *busy = columns_named(&report->choice.all, "busy");
    size_t limit = threads->limit;
    struct listed *other_pools = NULL, *other_processes = NULL;
    struct listing pools = listing_start(report, run, KEY_POOL, run->pools, limit);
    struct listing processes = listing_start(report, run, KEY_PROCESS, run->processes, limit);
    struct listing listing = listing_start(report, run, KEY_THREAD, (struct groups){0}, 0);
    for (const struct kept_thread *thread = threads->list; thread < threads->list + threads->count;
         thread++) {
        json_t *line = add_thread(&listing, busy, thread->row);
        json_object_set_new(line, "pool", index_in(&pools, &other_pools, thread->pool, limit));
        json_object_set_new(line, "process",
                            index_in(&processes, &other_processes, thread->process, limit));
        if (thread->strip)
            json_object_set(line, "strip", thread->strip);
    }
    json_object_update_new(object, json_pack("{so so so so}", "threads", listing_finish(&listing),
                                             "threadsLeftOut", json_count(threads->left_out),
                                             "pools", listing_finish(&pools), "processes",
                                             listing_finish(&processes)));
    HASH_FREE_ALL(other_pools);
    HASH_FREE_ALL(other_processes);
}
