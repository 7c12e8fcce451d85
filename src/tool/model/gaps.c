#include "tool/model/gaps.h"

#include "events/generic.h"
#include "tool/base/message.h"

void gaps_add_row(struct gaps *gaps, const struct loaded_row *row)
{
    /* That unattributed time has no counter explains none of the threads' empty cells. */
    if (row->scope == SCOPE_UNATTRIBUTED && (row->notes & NOTE_NO_THREAD))
        return;
    while (gaps->count < row->amount_count) {
        gaps->list = must_grow(gaps->list, (size_t)gaps->count, sizeof *gaps->list);
        gaps->list[gaps->count++] = (struct gap){0};
    }
    for (int amount = 0; amount < row->amount_count; amount++) {
        struct gap *gap = &gaps->list[amount];
        if (row->counts[amount].measured) {
            gap->notes_not_where_filled |= ~row->notes;
        } else if (row->counts[amount].in_file) {
            gap->notes_where_empty |= row->notes;
            gap->notes_not_where_empty |= ~row->notes;
        } else {
            gap->not_in_file = true;
        }
    }
}

struct gap gaps_at(const struct gaps *gaps, int amount)
{
    return amount >= 0 && amount < gaps->count ? gaps->list[amount]
                                               : (struct gap){.not_in_file = true};
}

/* The likelier of the notes, or all of them if none is. */
static uint32_t narrowed(uint32_t notes, uint32_t likelier)
{
    return notes & likelier ? notes & likelier : notes;
}

uint32_t gap_reasons(struct gap gap, const struct amounts *amounts, int amount)
{
    uint32_t reasons = 0;
    for (int note = 0; note < NOTE_COUNT; note++)
        if (note_table[note].explains_empty)
            reasons |= gap.notes_where_empty & 1U << note;
    /* A thread's own accounting is missing for one reason only. */
    if (amount < AMOUNT_FIRST_EVENT && amount != AMOUNT_ENERGY_UJ)
        return reasons & NOTE_NO_PROC;
    struct generic_code code;
    if (generic_find_column(amounts->list[amount].name, &code)) {
        uint32_t unlikely = code.type == PERF_TYPE_SOFTWARE
                                ? NOTE_UNSUPPORTED | NOTE_NEVER_RAN | NOTE_STUCK_ZERO
                                : NOTE_KERNEL_ONLY | NOTE_NOT_READ | NOTE_NO_PROC;
        reasons = narrowed(reasons, ~(unlikely | NOTE_UNKNOWN_EVENT));
    }
    /* A note that every filled row has too is about another column, and one that every empty row
     * has needs no second. */
    reasons = narrowed(narrowed(reasons, gap.notes_not_where_filled), ~gap.notes_not_where_empty);
    if (reasons & (NOTE_UNSUPPORTED | NOTE_DENIED)) /* a closer watch would not have helped */
        reasons &= ~(uint32_t)(NOTE_LATE_START | NOTE_LAST_SEEN);
    return narrowed(reasons, ~(uint32_t)NOTE_NO_PROC);
}

uint32_t gap_reasons_within(struct gap gap, const struct amounts *amounts, int amount,
                            uint32_t notes)
{
    uint32_t reasons = notes & gap_reasons(gap, amounts, amount);
    if (!reasons)
        reasons = gap_reasons((struct gap){.notes_where_empty = notes & gap.notes_where_empty},
                              amounts, amount);
    /* Unattributed time has no counter, whatever the threads' reasons are. */
    return reasons ? reasons : notes & NOTE_NO_THREAD;
}

char *reasons_in_words(uint32_t reasons)
{
    char *words = NULL;
    for (; reasons; reasons &= reasons - 1)
        must_append(&words, ", or ", "%s", note_table[__builtin_ctz(reasons)].meaning);
    return words;
}
