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

struct folding {
    const struct difference *difference; /* or NULL */
    bool counts_samples;
    FILE *out;
};

static void put_weights(const struct folding *folding, const struct node *node)
{
    if (folding->difference) {
        const double *sides = difference_at(folding->difference, node)->own;
        fprintf(folding->out, " %.0f %.0f\n", sides[OLD], sides[NEW]);
    } else {
        fprintf(folding->out, " %" PRIu64 "\n",
                folding->counts_samples ? node_own_samples(node) : node_own_weight(node));
    }
}

static void fold(const struct folding *folding, const struct node *node, const struct path *path)
{
    if (node_own_weight(node) && path) {
        put_path(path, folding->out);
        put_weights(folding, node);
    }
    const struct node **children = node_children(node, false);
    for (const struct node **child = children; *child; child++) {
        char *name = printable_copy((*child)->frame->name);
        for (char *at = name; (at = strchr(at, ';'));) /* the format has no escape */
            *at = ':';
        fold(folding, *child, &(struct path){path, name});
        free(name);
    }
    free(children);
}

void draw_folded(const struct profile *profile, FILE *out)
{
    fold(&(struct folding){NULL, !profile->periods_differ, out}, &profile->tree.root, NULL);
}

void draw_folded_difference(const struct difference *difference, FILE *out)
{
    fold(&(struct folding){difference, false, out}, &difference->merged.tree.root, NULL);
}
