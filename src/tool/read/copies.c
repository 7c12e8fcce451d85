#include "tool/read/copies.h"

#include "tool/base/lookup.h"

struct fingerprint {
    uint64_t scope, rank, tid, start_ns, wall_ns, cpu_ns;
};

struct first_row {
    UT_hash_handle hh;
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
    uint64_t times = row->start_ns / NS_PER_US + row_amount(row, AMOUNT_CPU_NS).value;
    uint8_t *hint = &copies->hints[times % COUNT_OF(copies->hints)];
    if (!is_first_row && !*hint)
        return NULL;
    *hint = true;

    struct fingerprint numbers = {row->scope,
                                  row->number[COLUMN_RANK],
                                  row->number[COLUMN_TID],
                                  row->start_ns,
                                  row_amount(row, AMOUNT_WALL_NS).value,
                                  row_amount(row, AMOUNT_CPU_NS).value};
    struct first_row *known;
    HASH_FIND(hh, copies->first_rows, &numbers, sizeof numbers, known);
    if (known)
        return known->path != path && known->names == hash_of_names(row) ? known->path : NULL;
    if (is_first_row) {
        known = HASH_GET(copies->first_rows, &numbers, sizeof numbers);
        known->names = hash_of_names(row);
        known->path = path;
    }
    return NULL;
}

void copies_release(struct copies *copies)
{
    HASH_FREE_ALL(copies->first_rows);
}
