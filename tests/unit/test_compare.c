#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tool/cmd/compare/plan.h"
#include "tool/cmd/compare/words.h"
#include "tool/model/compare/statistics.h"
#include "unit.h"

/* With one and two degrees of freedom the distribution has a closed form. */
START_TEST(critical_values_match_the_closed_forms)
{
    static const double confidences[] = {0.5, 0.9, 0.99, 0.9999, 0.999999};
    for (size_t i = 0; i < COUNT_OF(confidences); i++) {
        double c = confidences[i];
        ck_assert_double_eq_tol(student_critical(c, 1) / tan(M_PI * c / 2), 1, 1e-6);
        ck_assert_double_eq_tol(student_critical(c, 2) / (c * sqrt(2 / (1 - c * c))), 1, 1e-5);
        ck_assert_double_eq_tol(erf(student_critical(c, 1e6) / M_SQRT2), c, 1e-6);
    }
}
END_TEST

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) / 0x1p53;
}

/* A bell, and with spikes a tenth of the runs disturbed, as on a busy machine. */
static struct measurements draw(uint64_t *seed, size_t runs, double mean, double noise, bool spikes)
{
    struct measurements sample = {0};
    while (runs--) {
        double bell = sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed));
        double spike = spikes && uniform(seed) < 0.1 ? -0.5 * log(uniform(seed)) : 0;
        sample_add(&sample, round(mean * (1 + noise * bell + spike)));
    }
    return sample;
}

START_TEST(the_interval_holds_the_truth_as_often_as_it_says)
{
    uint64_t seed = 1;
    int misses = 0;
    for (int round = 0; round < 4000; round++) {
        struct measurements old = draw(&seed, 6, 1e6, 0.1, false),
                            new = draw(&seed, 12, 13e5, 0.02, false);
        struct interval change = relative_change(&old, &new, 0.95);
        misses += change.low > 0.3 || change.high < 0.3;
    }
    ck_assert_msg(misses > 160 && misses < 240, "%d misses", misses);
}
END_TEST

START_TEST(false_alarms_stay_under_one_in_a_hundred_at_any_noise)
{
    static const double noises[] = {0.001, 0.03, 0.25};
    uint64_t seed = 2;
    for (size_t i = 0; i < 2 * COUNT_OF(noises); i++) {
        int alarms = 0;
        for (int round = 0; round < 1000; round++) {
            struct measurements old = draw(&seed, 10, 1e6, noises[i / 2], i % 2);
            struct measurements new = draw(&seed, 10, 1e6, noises[i / 2], i % 2);
            alarms += relative_change(&old, &new, 0.99).low > 0.03;
        }
        ck_assert_int_le(alarms, 10);
    }
}
END_TEST

START_TEST(quoted_words_come_back_and_any_line_is_safe)
{
    static const char alphabet[] = "a \t\"$\\=;%,-.5'";
    uint64_t seed = 3;
    for (int round = 0; round < 20000; round++) {
        char text[12] = "", line[32];
        for (uint64_t left = random_below(&seed, sizeof text); left--;)
            text[left] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        free(words_split(text));
        double fraction;
        ck_assert(!percent_parse(text, &fraction) || (strchr(text, '%') && fraction > -1));
        snprintf(line, sizeof line, " run '%s' ", text);
        char **words = words_split(line);
        ck_assert(strchr(text, '\'') || (words && strcmp(words[1], text) == 0 && !words[2]));
        free(words);
    }
}
END_TEST

UNIT_MAIN("compare", critical_values_match_the_closed_forms,
          the_interval_holds_the_truth_as_often_as_it_says,
          false_alarms_stay_under_one_in_a_hundred_at_any_noise,
          quoted_words_come_back_and_any_line_is_safe)
