#include "tool/view/changes.h"

#include <stdlib.h>

#include "tool/profile/symbols.h"

enum { NAMED_IN_HEADLINE = 3 };

struct figure weight_figure(const struct difference *difference, double weight)
{
    return figure_in(difference->merged.is_clock ? UNIT_NS : UNIT_COUNT, weight);
}

struct figure growth_figure(double old, double new)
{
    if (old == 0 || new == 0)
        return figure_format("%s", old == 0 ? "new" : "gone");
    return figure_format("%+.1f%%", 100 * (new / old - 1));
}

char *difference_headline(const struct difference *difference)
{
    if (!difference->count)
        return must_format("No function changed beyond the noise.");
    char *text = NULL;
    for (size_t i = 0; i < MIN_OF(difference->count, NAMED_IN_HEADLINE); i++) {
        const struct function_change *function = difference->changed[i];
        char *name = symbol_shortened(function->name);
        must_append(&text, ", ", "%s%s %s", i ? "" : "Changed most: ", name,
                    growth_figure(function->sides[OLD].mean, function->sides[NEW].mean).text);
        free(name);
    }
    if (difference->count > NAMED_IN_HEADLINE)
        must_append(&text, ", ", "and %zu more", difference->count - NAMED_IN_HEADLINE);
    must_append(&text, "", ".");
    return text;
}

char *difference_basis(const struct difference *difference)
{
    return must_format("%s and %s samples of %s%s, from %zu and %s. All together: %s.",
                       figure_commas(difference->samples[OLD]).text,
                       figure_commas(difference->samples[NEW]).text, difference->merged.event,
                       difference->merged.user_only ? " in user mode" : "", difference->runs[OLD],
                       figure_counted(difference->runs[NEW], "run", "runs").text,
                       growth_figure(difference->weights[OLD], difference->weights[NEW]).text);
}
