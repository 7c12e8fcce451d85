#include "tool/profile/pools.h"

#include <inttypes.h>

#include "tool/profile/symbols.h"
#include "tool/read/pool.h"

const struct frame *pool_frame(struct tree *tree, const struct loaded_row *row)
{
    const char *const *text = row->text;
    char pool[POOL_NAME_SIZE];
    if (!thread_is_unnamed(text[COLUMN_NAME], text[COLUMN_PROGRAM])) {
        pool_name(text[COLUMN_NAME], text[COLUMN_PROGRAM], pool);
        return tree_frame(tree, FRAME_THREADS, pool, "");
    }
    if (row->number[COLUMN_TID] == row->number[COLUMN_PID]) {
        bool has_role = row_actor(row, pool) == pool;
        return tree_frame(tree, FRAME_THREADS, has_role ? pool : MAIN_THREAD, "");
    }
    char *routine = routine_name(text[COLUMN_ROUTINE], text[COLUMN_ENTRY]);
    const struct frame *frame =
        tree_frame(tree, FRAME_THREADS, *routine == '(' ? UNNAMED_THREADS : routine, "");
    free(routine);
    return frame;
}

struct nameless {
    UT_hash_handle hh;
    const struct frame *pool;
    bool is_ambiguous; /* the tid was used again */
};

static char *key_of(const char *run, const char *program, uint64_t pid, uint64_t tid)
{
    return must_format("%" PRIu64 " %" PRIu64 " %.*s/%s", pid, tid, THREAD_NAME_SIZE - 1, program,
                       run);
}

struct gathering {
    struct nameless *table;
    struct tree *tree;
};

static void note_row(const struct loaded_row *row, void *context)
{
    struct gathering *gathering = context;
    const char *const *text = row->text;
    if (row->scope != SCOPE_THREAD || !thread_is_unnamed(text[COLUMN_NAME], text[COLUMN_PROGRAM]))
        return;
    char *key = key_of(text[COLUMN_RUN], text[COLUMN_PROGRAM], row->number[COLUMN_PID],
                       row->number[COLUMN_TID]);
    struct nameless *thread = HASH_GET_STR(gathering->table, key);
    const struct frame *pool = pool_frame(gathering->tree, row);
    thread->is_ambiguous |= thread->pool && thread->pool != pool;
    thread->pool = pool;
    free(key);
}

struct nameless *nameless_load(struct loader *rows, struct tree *tree)
{
    struct gathering gathering = {.tree = tree};
    if (rows)
        loader_rows(rows, IN_MAIN, note_row, &gathering);
    return gathering.table;
}

void nameless_free(struct nameless *table)
{
    HASH_FREE_ALL(table);
}

const struct frame *nameless_find(const struct nameless *table, const char *run,
                                  const char *program, uint64_t pid, uint64_t tid)
{
    char *key = key_of(run, program, pid, tid);
    const struct nameless *thread;
    HASH_FIND_STR(table, key, thread);
    free(key);
    return thread && !thread->is_ambiguous ? thread->pool : NULL;
}
