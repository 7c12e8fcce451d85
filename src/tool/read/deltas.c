#include "tool/read/deltas.h"

struct open_sum {
    UT_hash_handle hh;
    struct loaded_row *row;
};

void deltas_key_of(const struct loaded_row *row, struct lookup_key *key)
{
    key->length = 0;
    key_add(key, row->text[COLUMN_THREAD_ID]);
    key_add(key, row->text[COLUMN_PROCESS_ID]);
    key_add(key, row->text[COLUMN_RUN]);
    key_add_bytes(key, &row->number[COLUMN_RANK], sizeof row->number[COLUMN_RANK]);
    key_add_bytes(key, &row->number[COLUMN_TID], sizeof row->number[COLUMN_TID]);
    if (row->scope == SCOPE_REGION) {
        key_add(key, row->text[COLUMN_PARENT]);
        key_add(key, row->text[COLUMN_REGION]);
    }
}

static bool thread_has_ended(const struct loaded_row *row)
{
    const char *end = row->text[COLUMN_END];
    return strcmp(end, "return") == 0 || strcmp(end, "pthread_exit") == 0 ||
           strcmp(end, "cancel") == 0;
}

/* A delta may be empty and yet hide nothing: its thread slept, its events were paused, or it got no
 * counter, in which case the next delta's estimate takes its time over. */
static bool hides_nothing(const struct loaded_row *empty, int amount)
{
    struct loaded_count cpu = row_amount(empty, AMOUNT_CPU_NS);
    if (empty->notes & (NOTE_FD_CLOSED | NOTE_NO_PROC | NOTE_STUCK_ZERO | NOTE_ONLY_TIMED))
        return false;
    return (cpu.measured && !cpu.value) ||
           (row_amount(empty, amount).in_file && (empty->notes & (NOTE_PAUSED | NOTE_NEVER_RAN)));
}

static struct loaded_count add_counts(const struct loaded_row *a, const struct loaded_row *b,
                                      int amount, uint32_t *notes)
{
    struct loaded_count left = row_amount(a, amount), right = row_amount(b, amount);
    struct loaded_count unknown = {.in_file = left.in_file && right.in_file};
    if (left.measured != right.measured) {
        const struct loaded_row *empty = left.measured ? b : a;
        if (amount_needs_every_row(&b->amounts->list[amount]) && !hides_nothing(empty, amount))
            return unknown;
        if (empty->notes & NOTE_NEVER_RAN)
            *notes |= NOTE_MULTIPLEXED;
        return left.measured ? left : right;
    }
    if (!left.measured)
        return unknown;
    unsigned __int128 sum = add_up(b->amounts->list[amount].adding, left.value, right.value);
    return sum <= UINT64_MAX ? (struct loaded_count){(uint64_t)sum, true, unknown.in_file}
                             : unknown;
}

/* The later row gives the name and the end. */
static struct loaded_row *add_rows(const struct loaded_row *sum, const struct loaded_row *delta)
{
    struct loaded_row merged = delta->start_ns >= sum->start_ns ? *delta : *sum;
    struct loaded_count counts[AMOUNTS_MAX];
    merged.amount_count = MAX_OF(sum->amount_count, delta->amount_count);
    merged.counts = counts;
    merged.notes = sum->notes | delta->notes;
    for (int amount = 0; amount < merged.amount_count; amount++)
        counts[amount] = add_counts(sum, delta, amount, &merged.notes);
    merged.start_ns = MIN_OF(sum->start_ns, delta->start_ns);
    merged.from_intervals = sum->from_intervals || delta->from_intervals;
    merged.counted_pct = sum->counted_pct < 0 || delta->counted_pct < 0
                             ? MAX_OF(sum->counted_pct, delta->counted_pct)
                             : MIN_OF(sum->counted_pct, delta->counted_pct);
    return row_copy(&merged);
}

static void pass_on(struct deltas *deltas, struct open_sum *sum)
{
    deltas->visit(sum->row, deltas->context);
    HASH_DEL(deltas->open, sum); // NOLINT(clang-analyzer-unix.Malloc): uthash moves the head
    free(sum->row);
    free(sum);
}

void deltas_add(struct deltas *deltas, const struct loaded_row *row)
{
    bool is_last = thread_has_ended(row) || !*row->text[COLUMN_THREAD_ID];
    struct lookup_key *key = &deltas->key;
    struct open_sum *sum = NULL;
    if (deltas->open || !is_last) {
        deltas_key_of(row, key);
        HASH_FIND(hh, deltas->open, key->bytes, key->length, sum);
    }
    if (sum) {
        struct loaded_row *merged = add_rows(sum->row, row);
        free(sum->row);
        sum->row = merged;
        if (is_last)
            pass_on(deltas, sum);
    } else if (is_last) {
        deltas->visit(row, deltas->context);
    } else {
        HASH_GET(deltas->open, key->bytes, key->length)->row = row_copy(row);
        if (deltas->limit && HASH_COUNT(deltas->open) > deltas->limit)
            pass_on(deltas, deltas->open);
    }
}

void deltas_finish(struct deltas *deltas)
{
    while (deltas->open)
        pass_on(deltas, deltas->open); // NOLINT(clang-analyzer-unix.Malloc): uthash moves the head
    free(deltas->key.bytes);
    deltas->key = (struct lookup_key){0};
}
