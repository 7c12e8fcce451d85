/* cell.h: how text and times are spelled in a CSV cell. */
#pragma once

#include "sys/text.h"

/* Quotes as RFC 4180 asks, turns broken UTF-8 into U+FFFD, and guards a formula with a '. */
void cell_put_text(struct text *out, const char *string);

/* The room that it needs for a string of this length: a broken byte becomes three. */
#define CELL_SIZE_FOR(length) (3 * (length) + 8)

/* Whether a spreadsheet would take a cell that starts with this character for a formula. */
bool cell_starts_formula(char first);

/* Nanoseconds since 1970 as 2026-01-31T09:15:02.123456Z. */
void cell_put_time(struct text *out, uint64_t unix_ns);
