/* changes.h: the words for a difference, which compare and the flame graph share. */
#pragma once

#include "tool/base/figure.h"
#include "tool/model/compare/difference.h"

/* "1.20 s" or "3.40 M", by the sampled event. */
struct figure weight_figure(const struct difference *difference, double weight);

/* "+31.2%", or "new" and "gone". */
struct figure growth_figure(double old, double new);

/* These are to be freed. "Changed most: parse +31.2%, load -12.0%.", or that nothing changed. */
char *difference_headline(const struct difference *difference);

/* How many samples of what it rests on, and the change in all of them together. */
char *difference_basis(const struct difference *difference);
