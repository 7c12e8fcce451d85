/* statistics.h: confidence intervals for two sets of runs, whose variances may differ. */
#pragma once

#include "sys/base.h"

#define USUAL_CONFIDENCE 0.99

/* Starts zeroed. */
struct measurements {
    size_t count;
    double mean;
    double squares;     /* the sum of squared distances from the mean */
    bool has_fractions; /* else its values are whole numbers, which may tie by chance */
};

void sample_add(struct measurements *sample, double value);
void sample_pad(struct measurements *sample, size_t count); /* with zeros, up to this count */
double sample_deviation(const struct measurements *sample);

/* An end that the data do not bound is infinite. */
struct interval {
    double estimate, low, high;
};

/* The t that Student's distribution passes, in either direction, with probability 1 - confidence.
 * The degrees of freedom need not be whole. */
double student_critical(double confidence, double degrees);

/* new / old - 1 for the means of values that are never negative, by Fieller's method with
 * Welch's degrees of freedom. Unbounded with fewer than two values on a side. */
struct interval relative_change(const struct measurements *old, const struct measurements *new,
                                double confidence);

/* The mean itself. Unbounded with fewer than two values. */
struct interval mean_interval(const struct measurements *sample, double confidence);

/* new - old for the means, by Welch's method. Unbounded likewise. */
struct interval absolute_change(const struct measurements *old, const struct measurements *new,
                                double confidence);
