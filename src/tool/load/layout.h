/* layout.h: which field of a file's records holds what, and a record as a typed row. */
#pragma once

#include "tool/load/records.h"
#include "tool/load/row.h"
#include "tool/load/values.h"

struct slot {
    enum column column; /* COLUMN_COUNT for an event, and for a column that someone added */
    int metric;         /* or NO_METRIC */
    char *name;
    bool undecided; /* it may be an event, or someone's own column */
};

struct file_layout {
    size_t field_count, scope_field;
    struct slot slots[FIELDS_MAX];
    unsigned scopes; /* the kinds of row that these columns can hold */
    bool resaved;    /* the shim would not have written this header */
    const char *repeated_name;
};

/* Whether the record just split is a report's header. */
bool layout_is_header(const struct records *records);

/* Takes the names from a header. Events have no metric until layout_bind. */
void layout_read(struct file_layout *layout, const struct records *records);
void layout_clear(struct file_layout *layout);

/* Lets a row of data show which undecided columns hold no counts. */
void layout_learn(struct file_layout *layout, const struct records *records);

/* Gives each event its metric. False if there are too many. */
bool layout_bind(struct file_layout *layout, struct metrics *metrics);

/* The scope of the record just split, or SCOPE_COUNT if it has not the shape of a row. */
enum scope layout_scope(const struct file_layout *layout, const struct records *records);

struct cell_fault {
    enum value_state state; /* VALUE_OK if every count could be read */
    size_t field;
    const char *bad_start; /* a start that is no time, or NULL */
};

/* Empties a row, before the first record that a layout fills into it. */
void layout_prepare_row(struct loaded_row *row, int metric_count);
struct cell_fault layout_fill_row(struct file_layout *layout, const struct records *records,
                                  struct loaded_row *row);
