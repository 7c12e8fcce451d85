#include <inttypes.h>
#include <stdlib.h>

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

static uint64_t amount_of(const struct profile *profile, const struct node *node)
{
    return profile->periods_differ ? node->weight : node->samples;
}

static void fold(const struct profile *profile, const struct node *node, const struct path *path,
                 FILE *out)
{
    uint64_t own = amount_of(profile, node);
    const struct node **children = node_children(node, false);
    for (const struct node **child = children; *child; child++)
        own -= amount_of(profile, *child);
    if (own && path) {
        put_path(path, out);
        fprintf(out, " %" PRIu64 "\n", own);
    }
    for (const struct node **child = children; *child; child++) {
        char *name = printable_copy((*child)->frame->name);
        for (char *at = name; (at = strchr(at, ';'));) /* the format has no escape */
            *at = ':';
        fold(profile, *child, &(struct path){path, name}, out);
        free(name);
    }
    free(children);
}

void draw_folded(const struct profile *profile, FILE *out)
{
    fold(profile, &profile->tree.root, NULL, out);
}
