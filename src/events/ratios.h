/* ratios.h: the ratios between columns. The table shows them, and events that form one are
 * counted in one group, so that both sides cover the same time. */
#pragma once

#include "sys/base.h"

enum ratio_form {
    RATIO_PLAIN,
    RATIO_PERCENT,
    RATIO_PER_THOUSAND, /* numerator for each 1000 of the denominator, as a plain number */
};

/* The names carry no modifier. Two event columns form a ratio if the same text follows both names:
 * nothing, or modifiers such as ":u". */
struct ratio {
    char title[16];
    char numerator[24], denominator[24];
    enum ratio_form form;
};

/* In the order of display. Where a title repeats, the first entry with both columns holds. */
extern const struct ratio ratio_table[];
extern const size_t ratio_count;

/* Whether these two columns are the ratio's numerator and denominator. */
bool ratio_joins(const struct ratio *ratio, const char *numerator, const char *denominator);
