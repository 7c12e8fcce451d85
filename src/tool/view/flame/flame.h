/* flame.h: a profile that has samples, in the formats of 'pcshim flame'. */
#pragma once

#include <stdio.h>

#include "tool/model/compare/difference.h"

/* One <svg> element with its own style and script, which works as a file, inline and in an iframe.
 * title may be NULL. */
void draw_svg(const struct profile *profile, const char *title, FILE *out);

/* A line for each stack: its frames with ; between them, a space, and its weight. */
void draw_folded(const struct profile *profile, FILE *out);

/* The same with two weights, those of a mean old run and a mean new one. */
void draw_folded_difference(const struct difference *difference, FILE *out);

/* Red for what grew, and blue for what shrank. */
void draw_svg_difference(const struct difference *difference, const char *title, FILE *out);

/* Onto standard output, through gzip. Of a profile that was loaded by_thread, each sample has its
 * thread as a label too. False after a complaint. */
bool draw_pprof(const struct profile *profile);
