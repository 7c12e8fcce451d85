#include <inttypes.h>
#include <stdlib.h>

#include "tool/model/function_totals.h"
#include "tool/view/flame/flame.h"

struct path {
    const struct path *outer;
    const char *name;
};

static void put_path(const struct path *path, FILE *out)
{
    if (path->outer) {
        put_path(path->outer, out);
        putc(';', out);
    }
    fputs(path->name, out);
}

/* difference is NULL unless the profile is its merged one. */
static void fold(const struct profile *profile, const struct difference *difference,
                 const struct node *node, const struct path *path, FILE *out)
{
    if (node_own_weight(node) && path) {
        put_path(path, out);
        const double *sides = difference ? difference_at(difference, node)->own : NULL;
        if (sides)
            fprintf(out, " %.0f %.0f\n", sides[OLD], sides[NEW]);
        else
            fprintf(out, " %" PRIu64 "\n",
                    profile->periods_differ ? node_own_weight(node) : node_own_samples(node));
    }
    const struct node **children = node_children(node, false);
    for (const struct node **child = children; *child; child++) {
        char *name = printable_copy((*child)->frame->name);
        for (char *at = name; (at = strchr(at, ';'));) /* the format has no escape */
            *at = ':';
        fold(profile, difference, *child, &(struct path){path, name}, out);
        free(name);
    }
    free(children);
}

void draw_folded(const struct profile *profile, FILE *out)
{
    fold(profile, NULL, &profile->tree.root, NULL, out);
}

void draw_folded_difference(const struct difference *difference, FILE *out)
{
    fold(&difference->merged, difference, &difference->merged.tree.root, NULL, out);
}
