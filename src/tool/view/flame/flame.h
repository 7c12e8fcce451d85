/* flame.h: a profile that has samples, in the formats of 'pcshim flame'. */
#pragma once

#include <stdio.h>

#include "tool/profile/profile.h"

/* One <svg> element with its own style and script, which works as a file, inline and in an iframe.
 * title may be NULL. */
void draw_svg(const struct profile *profile, const char *title, FILE *out);

/* A line for each stack: its frames with ; between them, a space, and its weight. */
void draw_folded(const struct profile *profile, FILE *out);
