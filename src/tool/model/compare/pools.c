#include "tool/model/compare/pools.h"

#include <math.h>

#include "tool/base/lookup.h"
#include "tool/read/pool.h"

struct entry {
    UT_hash_handle hh;
    struct pool_change pool;
    double in_run; /* the sum so far, in the run that is being read */
    bool measured;
};

/* Two builds rarely share a name. Where each side has just one program that the other lacks, the
 * two are taken for the same. */
struct renaming {
    const char *programs[SIDE_COUNT];
};

struct program {
    UT_hash_handle hh;
    const char *name;
    unsigned sides;
};

static void list_programs(struct program **programs, const struct summary *summary, int side)
{
    for (size_t run = 0; run < summary->run_count; run++) {
        for (size_t i = 0; i < summary->runs[run]->groups.count; i++) {
            const char *name = summary->runs[run]->groups.list[i]->first->text[COLUMN_PROGRAM];
            struct program *program = HASH_GET_STR(*programs, name);
            program->name = name;
            program->sides |= 1U << side;
        }
    }
}

static struct renaming find_renaming(const struct side sides[SIDE_COUNT])
{
    struct program *programs = NULL;
    struct renaming renaming = {0};
    size_t own[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        list_programs(&programs, &sides[side].summary, side);
    for (const struct program *program = programs; program; program = program->hh.next) {
        if (__builtin_popcount(program->sides) == 1) {
            renaming.programs[__builtin_ctz(program->sides)] = program->name;
            own[__builtin_ctz(program->sides)]++;
        }
    }
    HASH_FREE_ALL(programs);
    return own[OLD] == 1 && own[NEW] == 1 ? renaming : (struct renaming){0};
}

/* A start routine's address changes with every build, so it cannot tell pools apart here. */
static char *label_of(const struct group *pool, const struct renaming *renaming, int side)
{
    const struct loaded_row *row = pool->first;
    const char *name = row->text[COLUMN_NAME], *program = row->text[COLUMN_PROGRAM];
    if (row->scope == SCOPE_UNATTRIBUTED && !row_is_from_outside(row))
        return must_format("(outside the threads' rows)");
    if (row->scope != SCOPE_UNATTRIBUTED && !thread_is_unnamed(name, program)) {
        char folded[POOL_NAME_SIZE];
        pool_name(name, program, folded);
        return must_format("%s", folded);
    }
    const char *kind = "";
    if (row->scope == SCOPE_UNATTRIBUTED)
        kind = " (from outside)";
    else if (strcmp(row->text[COLUMN_ENTRY], "main") != 0)
        kind = " (unnamed threads)";
    if (renaming->programs[side] && strcmp(program, renaming->programs[side]) == 0)
        return must_format("%s -> %s%s", renaming->programs[OLD], renaming->programs[NEW], kind);
    return must_format("%s%s", program, kind);
}

static void add_run(struct entry **entries, const struct run_summary *run, int amount,
                    const struct renaming *renaming, int side, bool skips_remainder)
{
    for (size_t i = 0; i < run->groups.count; i++) {
        const struct group *pool = run->groups.list[i];
        if (skips_remainder && row_is_remainder(pool->first))
            continue;
        const struct sum *sum = group_sum(pool, amount);
        char *label = label_of(pool, renaming, side);
        struct entry *entry = HASH_GET_STR(*entries, label);
        free(label);
        entry->in_run += (double)sum->value;
        entry->measured |= sum->rows > 0;
        entry->pool.partial[side] |= sum->threads < pool->threads;
    }
    for (struct entry *entry = *entries; entry; entry = entry->hh.next) {
        if (entry->in_run > 0)
            sample_add(&entry->pool.sides[side], entry->in_run);
        entry->in_run = 0;
    }
}

static int by_difference(const void *left, const void *right)
{
    const struct pool_change *a = left, *b = right;
    double a_size = fabs(a->sides[NEW].mean - a->sides[OLD].mean);
    double b_size = fabs(b->sides[NEW].mean - b->sides[OLD].mean);
    return a_size == b_size ? strverscmp(a->label, b->label) : ORDER_OF(b_size, a_size);
}

static int by_size(const void *left, const void *right)
{
    const struct pool_change *a = left, *b = right;
    int order = ORDER_OF(b->sides[OLD].mean, a->sides[OLD].mean);
    return order ? order : strverscmp(a->label, b->label);
}

struct pool_changes pools_compare(const struct side sides[SIDE_COUNT], const char *quantity,
                                  size_t limit, double confidence)
{
    struct renaming renaming = find_renaming(sides);
    struct entry *entries = NULL;
    size_t runs[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        int amount = side_column(&sides[side], quantity)->inputs[0];
        for (size_t i = 0; i < sides[side].summary.run_count; i++) {
            const struct run_summary *run = sides[side].summary.runs[i];
            if (group_sum(&run->total, amount)->rows) {
                add_run(&entries, run, amount, &renaming, side, sides[side].skips_remainder);
                runs[side]++;
            }
        }
    }

    struct pool_changes pools = {.list = must_alloc(HASH_COUNT(entries), sizeof *pools.list)};
    for (struct entry *entry = entries; entry; entry = entry->hh.next) {
        for (int side = 0; side < SIDE_COUNT; side++)
            sample_pad(&entry->pool.sides[side], runs[side]);
        if (entry->measured) {
            entry->pool.label = must_format("%s", (const char *)entry->hh.key);
            pools.list[pools.count++] = entry->pool;
        }
    }
    HASH_FREE_ALL(entries);
    qsort(pools.list, pools.count, sizeof *pools.list,
          sides[OLD].loader == sides[NEW].loader ? by_size : by_difference);
    for (; pools.count > limit; pools.left_out++)
        free(pools.list[--pools.count].label);
    for (struct pool_change *pool = pools.list; pool < pools.list + pools.count; pool++)
        pool->change = relative_change(&pool->sides[OLD], &pool->sides[NEW], confidence);
    return pools;
}

void pools_release(struct pool_changes *pools)
{
    for (size_t i = 0; i < pools->count; i++)
        free(pools->list[i].label);
    free(pools->list);
}
