/* Numbers as people read them. A user's formula can give any. */
#include <math.h>

#include "tool/base/figure.h"
#include "unit.h"

START_TEST(a_figure_keeps_its_sign_and_its_first_digits)
{
    static const struct {
        enum unit unit;
        double value;
        const char *text;
    } cases[] = {
        {UNIT_RATIO, 0, "0.00"},           {UNIT_RATIO, -0.0, "0.00"},
        {UNIT_RATIO, 2.5, "2.50"},         {UNIT_RATIO, 0.0996, "0.10"},
        {UNIT_RATIO, 0.05, "0.050"},       {UNIT_RATIO, -0.00421, "-0.0042"},
        {UNIT_RATIO, 3.14e-9, "3.1e-09"},  {UNIT_RATIO, 999.996, "1,000"},
        {UNIT_RATIO, -21.4e6, "-21.40 M"}, {UNIT_RATIO, 1e300, "1.00e+300"},
        {UNIT_RATIO, INFINITY, "-"},       {UNIT_RATIO, NAN, "-"},
        {UNIT_COUNT, -61020, "-61,020"},   {UNIT_COUNT, -0.2, "0"},
        {UNIT_NS, -35.2e6, "-35.2 ms"},    {UNIT_BYTES, -2048, "-2.0 KiB"},
        {UNIT_SHARE, -0.25, "-25.0%"},     {UNIT_FACTOR, 1.03, "1.03x"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct figure figure = figure_in(cases[i].unit, cases[i].value);
        ck_assert_str_eq(figure.text, cases[i].text);
    }
}
END_TEST

UNIT_MAIN("figure", a_figure_keeps_its_sign_and_its_first_digits)
