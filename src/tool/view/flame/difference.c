/* difference.c: the colours and tooltips of a graph that shows what changed. */
#include <math.h>
#include <stdlib.h>

#include "tool/view/changes.h"
#include "tool/view/flame/paint.h"

/* A frame that has changed by this much of its width gets the full colour. */
#define FULL_COLOUR_AT 0.3

static void put_colour(const struct node *node, const void *difference, FILE *out)
{
    double proven = difference_at(difference, node)->proven;
    double strength = fmin(fabs(proven) / (double)node->weight / FULL_COLOUR_AT, 1);
    fprintf(out, "hsl(%d,%d%%,%.0f%%)", proven > 0 ? 4 : 212, proven != 0 ? 85 : 0,
            86 - 20 * strength);
}

static void put_figures(const struct node *node, const void *difference, FILE *out)
{
    const struct stack_change *change = difference_at(difference, node);
    fprintf(out, "%s to %s in a run, %s%s", weight_figure(difference, change->weights[OLD]).text,
            weight_figure(difference, change->weights[NEW]).text,
            growth_figure(change->weights[OLD], change->weights[NEW]).text,
            change->proven != 0 ? "" : "; no function here changed beyond the noise");
}

void draw_svg_difference(const struct difference *difference, const char *title, FILE *out)
{
    char *headline = difference_headline(difference), *basis = difference_basis(difference);
    char *remark = must_format("%s%sRed grew, blue shrank. %s", title ? headline : "",
                               title ? " " : "", basis);
    draw_painted(&difference->merged, title ? title : headline,
                 (struct paint){remark, put_colour, put_figures, difference}, out);
    free(remark);
    free(basis);
    free(headline);
}
