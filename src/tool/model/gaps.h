/* gaps.h: why rows lack an amount. A row's notes do not say which cell each is about, so this
 * compares the rows that have the amount with those that do not. */
#pragma once

#include "tool/read/row.h"

struct gap {
    uint32_t notes_where_empty, notes_not_where_empty, notes_not_where_filled;
    bool not_in_file;
};

/* Starts zeroed. */
struct gaps {
    struct gap *list; /* by amount */
    int count;
};

void gaps_add_row(struct gaps *gaps, const struct loaded_row *row);
struct gap gaps_at(const struct gaps *gaps, int amount);

/* Whether the amount is only another run's, or one that this kind of row does not have. */
static inline bool gap_is_foreign(struct gap gap)
{
    return gap.not_in_file && !gap.notes_where_empty;
}

/* The notes that explain the gap. */
uint32_t gap_reasons(struct gap gap, const struct amounts *amounts, int amount);

/* The same for a few of the rows, which have these notes. */
uint32_t gap_reasons_within(struct gap gap, const struct amounts *amounts, int amount,
                            uint32_t notes);

/* "this, or that", to be freed; or NULL. */
char *reasons_in_words(uint32_t reasons);
