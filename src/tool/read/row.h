/* row.h: a row of a saved report, with its cells typed. */
#pragma once

#include <string.h>

#include "format/columns.h"
#include "format/identity.h"
#include "format/notes.h"

/* An amount is a column that adds up: the fixed ones, and then every event that any file has. */
enum {
#define LABEL(...)
#define AMOUNT(identifier, ...) AMOUNT_##identifier,
    COLUMNS(LABEL, AMOUNT)
#undef LABEL
#undef AMOUNT
        AMOUNT_FIRST_EVENT,
    AMOUNTS_MAX = 1024,
    NO_AMOUNT = -1,
};

struct amount {
    const char *name;
    unsigned scopes; /* IN_MAIN and so on: the kinds of file that have the column */
    enum unit unit;
    enum adding adding;
    bool is_event;      /* and neither fixed, nor one of an event's PCSHIM_RAW columns */
    bool needs_counter; /* so it may have been multiplexed */
};

/* Indexes never change. The list can grow during the first reading of a file with two headers. */
struct amounts {
    int count;
    struct amount *list;
};

void amounts_init(struct amounts *amounts);
void amounts_free(struct amounts *amounts);
int amounts_find(const struct amounts *amounts, const char *name); /* or NO_AMOUNT */

/* Adds an event that these kinds of file have, unless it is there. NO_AMOUNT past the limit. */
int amounts_add(struct amounts *amounts, const char *name, unsigned scopes);

/* The PCSHIM_RAW column of an event with this suffix, or NO_AMOUNT. */
int amounts_find_raw(const struct amounts *amounts, int event, const char *suffix);

/* A largest or latest value is on just one row of a process, so an empty cell is no gap in it. */
static inline bool amount_needs_every_row(const struct amount *amount)
{
    return amount->adding != ADDS_LARGEST && amount->adding != ADDS_LATEST;
}

static inline bool amount_is_raw(const struct amounts *amounts, int amount)
{
    return amount >= AMOUNT_FIRST_EVENT && !amounts->list[amount].is_event;
}

/* An empty cell is not measured, and its value is 0. */
struct loaded_count {
    uint64_t value;
    bool measured;
    bool in_file; /* the row's file has the column */
};

#define NO_NUMBER UINT64_MAX /* of last_cpu, the one that may be empty */

struct loaded_row {
    enum scope scope;
    const char *text[COLUMN_COUNT]; /* of UNIT_TEXT labels, without a formula's guard; never NULL */
    uint64_t number[COLUMN_COUNT];  /* of UNIT_ID labels */
    uint64_t start_ns;              /* Unix time, or 0 if the row has none */
    double counted_pct;             /* negative if empty */
    uint32_t notes;
    bool from_intervals; /* summed from interval rows */
    const struct amounts *amounts;
    int amount_count;
    struct loaded_count *counts; /* by amount */
};

/* Any amount may be asked for, NO_AMOUNT too. */
static inline struct loaded_count row_amount(const struct loaded_row *row, int amount)
{
    return amount >= 0 && amount < row->amount_count ? row->counts[amount]
                                                     : (struct loaded_count){0};
}

static inline uint64_t row_end_ns(const struct loaded_row *row)
{
    return row->start_ns + row_amount(row, AMOUNT_WALL_NS).value;
}

/* Rank 0 of 1: a process outside any launcher, or the launcher itself. */
static inline bool row_is_rankless(const struct loaded_row *row)
{
    return row->number[COLUMN_RANK] == 0 && row->number[COLUMN_RANKS] <= 1;
}

static inline bool row_is_remainder(const struct loaded_row *row)
{
    return row->scope == SCOPE_UNATTRIBUTED &&
           strcmp(row->text[COLUMN_ENTRY], REMAINDER_ENTRY) == 0;
}

/* The remainder's cell has the program that pcrun started, but the work may be any in its tree. */
static inline const char *row_program(const struct loaded_row *row)
{
    return row_is_remainder(row) ? REMAINDER_ENTRY : row->text[COLUMN_PROGRAM];
}

/* All the threads of a program that could not take the shim. */
static inline bool row_is_from_outside(const struct loaded_row *row)
{
    return row->scope == SCOPE_UNATTRIBUTED && (row->notes & NOTE_OUTSIDE);
}

/* What a column holds for two values, of which later was measured last. */
static inline unsigned __int128 add_up(enum adding adding, unsigned __int128 earlier,
                                       unsigned __int128 later)
{
    if (adding == ADDS_LARGEST)
        return MAX_OF(earlier, later);
    return adding == ADDS_LATEST ? later : earlier + later;
}

/* "lock cache_lock". Free it. */
char *row_wait_label(const struct loaded_row *row);

/* A visitor's row lasts only for the call. This copy is one block, for free(). */
struct loaded_row *row_copy(const struct loaded_row *row);

typedef void row_visitor(const struct loaded_row *row, void *context);
