/* header.h: which field of a file's records holds what, and a record as a typed row. */
#pragma once

#include "tool/read/records.h"
#include "tool/read/row.h"
#include "tool/read/values.h"

struct slot {
    enum fixed_column column; /* COLUMN_COUNT for an event, and for a column that someone added */
    int amount;               /* or NO_AMOUNT */
    char *name;
    bool is_unknown; /* by its name, it may be an event or someone's own column */
    bool undecided;  /* and no count has been read from it yet */
    char thousands;  /* the thousands separator that its cells have shown, or 0 */
    char lone_mark;  /* the point or comma of an ambiguous cell such as 1.250, or 0 */
};

struct header {
    size_t field_count, scope_field;
    struct slot *slots;
    unsigned scopes; /* the kinds of row that these columns can hold */
    bool resaved;    /* the shim would not have written this header */
    char thousands;  /* as in a slot, by the columns that surely hold counts */
    const char *repeated_name;
    char *ambiguous_names; /* of the columns that are left out for cells such as 1.250; or NULL */
};

/* Whether the record just split is a report's header. */
bool header_is_header(const struct records *records);

/* Takes the names from a header. Events have no amount until header_bind.
 * is_derived, unless NULL, knows the columns that 'pcshim report' works out and adds. */
void header_read(struct header *header, const struct records *records,
                 bool (*is_derived)(const char *name));
void header_clear(struct header *header);

/* Lets a row of data show which undecided columns hold no counts. */
void header_learn(struct header *header, const struct records *records);

/* Gives each event its amount. False if there are too many. */
bool header_bind(struct header *header, struct amounts *amounts);

/* The scope of the record just split, or SCOPE_COUNT if it has not the shape of a row. */
enum scope header_scope(const struct header *header, const struct records *records);

struct cell_fault {
    enum value_state state; /* VALUE_OK if every count could be read */
    size_t field;
    const char *bad_start; /* a start that is no time, or NULL */
};

/* Empties a row, before the first record that a header fills into it. */
void header_prepare_row(struct loaded_row *row, const struct amounts *amounts);
struct cell_fault header_fill_row(struct header *header, const struct records *records,
                                  struct loaded_row *row);
