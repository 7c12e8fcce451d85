/* grid.h: aligned columns and wrapped sentences for a terminal. Any text is safe to pass: control
 * characters and broken UTF-8 are shown as \xNN. */
#pragma once

#include <stdio.h>

#include "sys/base.h"

enum { PAGE_WIDTH = 100 };

/* Lets grids be wider than PAGE_WIDTH, if this descriptor is a wider terminal. */
void grids_fit_terminal(int fd);

/* Row 0 holds the headings. Column 0 holds the labels, and is aligned left; the others right. */
struct grid {
    size_t row_count, column_count;
    char **cells;
    uint64_t set_left; /* a bit for each other column that is aligned left, and may be shortened */
};

struct grid grid_create(size_t row_count, size_t column_count);
void grid_destroy(struct grid *grid);
void grid_set(struct grid *grid, size_t row, size_t column, const char *text);
void grid_set_fitted(struct grid *grid, size_t row, size_t column, const char *text, size_t width);

/* For columns that are only nice to have: empties this one if it makes the grid too wide. */
bool grid_keep_if_it_fits(struct grid *grid, size_t column);

/* Leaves out columns with nothing under their heading, and shortens long labels but keeps them
 * distinct. Columns that do not fit follow in another block, under the same labels. */
void grid_print(const struct grid *grid, FILE *out);

/* A copy that is safe to print and at most width columns wide, to be freed. */
char *text_fitted(const char *text, size_t width);

/* The columns that safe text takes on a terminal. */
size_t text_width(const char *text);

/* Prints a paragraph, indented like a grid and wrapped at PAGE_WIDTH. */
void paragraph_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
