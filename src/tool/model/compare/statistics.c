#include "tool/model/compare/statistics.h"

#include <math.h>

/* That of rounding to a whole number. Small counts may be equal by chance, and yet be noisy. */
#define LEAST_VARIANCE (1.0 / 12)

void sample_add(struct measurements *sample, double value)
{
    double distance = value - sample->mean;
    sample->count++;
    sample->mean += distance / (double)sample->count;
    sample->squares += distance * (value - sample->mean);
}

void sample_pad(struct measurements *sample, size_t count)
{
    while (sample->count < count)
        sample_add(sample, 0);
}

double sample_deviation(const struct measurements *sample)
{
    return sample->count > 1 ? sqrt(sample->squares / (double)(sample->count - 1)) : 0;
}

/* With t = sqrt(degrees) * tan(angle), the density is a multiple of cos(angle)^(degrees - 1):
 * smooth, on a short range, and so a case for Simpson's rule. */
static double area_up_to(double angle, double degrees)
{
    enum { STEPS = 512 };
    double step = angle / STEPS, sum = 1 + pow(cos(angle), degrees - 1);
    for (int at = 1; at < STEPS; at++)
        sum += (at % 2 ? 4 : 2) * pow(cos(at * step), degrees - 1);
    return sum * step / 3;
}

double student_critical(double confidence, double degrees)
{
    double half_area = sqrt(M_PI) * exp(lgamma(degrees / 2) - lgamma((degrees + 1) / 2)) / 2;
    /* The area is concave in the angle, so Newton's steps rise to the root and never pass it. */
    double angle = 0;
    for (int round = 0; round < 100; round++) {
        double step =
            (confidence * half_area - area_up_to(angle, degrees)) / pow(cos(angle), degrees - 1);
        angle += step;
        if (step < 1e-10 * angle)
            break;
    }
    return sqrt(degrees) * tan(angle);
}

static double variance_of_mean(const struct measurements *sample)
{
    double count = (double)sample->count;
    double least =
        sample->has_fractions ? pow(1e-12 * fmax(sample->mean, 1e-12), 2) : LEAST_VARIANCE;
    return fmax(sample->squares / (count - 1), least) / count;
}

/* For the error of new - weight * old. */
static double welch_degrees(const struct measurements *old, const struct measurements *new,
                            double weight)
{
    double from_old = weight * weight * variance_of_mean(old), from_new = variance_of_mean(new);
    return (from_old + from_new) * (from_old + from_new) /
           (from_old * from_old / (double)(old->count - 1) +
            from_new * from_new / (double)(new->count - 1));
}

struct interval relative_change(const struct measurements *old, const struct measurements *new,
                                double confidence)
{
    double a = old->mean, b = new->mean, ratio = 1;
    if (a != b)
        ratio = a > 0 ? b / a : INFINITY;
    struct interval change = {ratio - 1, -1, INFINITY};
    if (old->count < 2 || new->count < 2)
        return change;
    if (a == b && old->squares == 0 && new->squares == 0)
        return (struct interval){0};

    /* The ratios r that a t test would not reject: (b - r a)^2 <= t^2 (var b + r^2 var a). */
    double t = student_critical(confidence, welch_degrees(old, new, a > 0 ? ratio : 1));
    double a_noise = t * t * variance_of_mean(old), b_noise = t * t * variance_of_mean(new);
    double sum = a * b + sqrt(fmax(a * a * b_noise + b * b * a_noise - a_noise * b_noise, 0));
    if (b * b > b_noise)
        change.low = (b * b - b_noise) / sum - 1;
    if (a * a > a_noise)
        change.high = sum / (a * a - a_noise) - 1;
    return change;
}

struct interval mean_interval(const struct measurements *sample, double confidence)
{
    double count = (double)sample->count, margin = INFINITY;
    if (sample->count > 1)
        margin = student_critical(confidence, count - 1) * sample_deviation(sample) / sqrt(count);
    return (struct interval){sample->mean, sample->mean - margin, sample->mean + margin};
}

struct interval absolute_change(const struct measurements *old, const struct measurements *new,
                                double confidence)
{
    double difference = new->mean - old->mean, margin = INFINITY;
    if (old->count > 1 && new->count > 1)
        margin = student_critical(confidence, welch_degrees(old, new, 1)) *
                 sqrt(variance_of_mean(old) + variance_of_mean(new));
    return (struct interval){difference, difference - margin, difference + margin};
}
