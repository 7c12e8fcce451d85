/* draw.h: a profile that has samples, in the formats of 'pcshim flame'. */
#pragma once

#include <stdio.h>

#include "tool/profile/profile.h"

void draw_svg(const struct profile *profile, const char *title, FILE *out);

/* A line for each stack: its frames with ; between them, a space, and its weight. */
void draw_folded(const struct profile *profile, FILE *out);

/* The name with control characters and broken UTF-8 as \xNN. Free it. */
char *printable_copy(const char *name);
