#include "tool/load/copies.h"

#include "tool/load/lookup.h"

struct fingerprint {
    uint64_t scope, rank, tid, start_ns, wall_ns, cpu_ns;
};

struct first_row {
    UT_hash_handle hh;
    struct fingerprint numbers;
    uint64_t names;
    const char *path;
};

static uint64_t hash_of_names(const struct loaded_row *row)
{
    uint64_t hash = 0;
    for (int column = 0; column < COLUMN_COUNT; column++)
        hash = 31 * hash + hash_bytes(row->text[column], strlen(row->text[column]));
    return hash;
}

const char *copies_check(struct copies *copies, const struct loaded_row *row, const char *path,
                         bool is_first_row)
{
    struct fingerprint numbers = {row->scope,
                                  row->rank,
                                  row->tid,
                                  row->start_ns,
                                  row_count(row, METRIC_WALL_NS).value,
                                  row_count(row, METRIC_CPU_NS).value};
    struct first_row *known;
    HASH_FIND(hh, copies->first_rows, &numbers, sizeof numbers, known);
    if (known)
        return known->path != path && known->names == hash_of_names(row) ? known->path : NULL;
    if (is_first_row) {
        known = must_alloc(1, sizeof *known);
        *known = (struct first_row){.numbers = numbers, .names = hash_of_names(row), .path = path};
        HASH_ADD(hh, copies->first_rows, numbers, sizeof numbers, known);
    }
    return NULL;
}

void copies_release(struct copies *copies)
{
    HASH_FREE_ALL(copies->first_rows);
}
