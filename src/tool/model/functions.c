#include "tool/model/functions.h"

#include <stdlib.h>

#define NOTABLE_SHARE 0.01

static struct hits hits_of(const struct node *node, const struct node *root)
{
    return (struct hits){node->frame, node->weight, node->samples,
                         (double)node->weight / (double)root->weight};
}

static struct pool_functions functions_in(const struct node *pool, const struct node *root)
{
    struct pool_functions functions = {.program = pool->parent->frame, .all = hits_of(pool, root)};
    if (root->first_child->next_sibling)
        functions.label = must_format("%s", functions.program->name);
    must_append(&functions.label, ": ", "%s", pool->frame->name);
    const struct node **leaves = node_children(pool, true);
    for (const struct node **leaf = leaves; *leaf; leaf++)
        APPEND_TO(functions.list, functions.count) = hits_of(*leaf, root);
    free(leaves);
    return functions;
}

static int by_weight(const void *left, const void *right)
{
    const struct pool_functions *a = left, *b = right;
    int order = ORDER_OF(b->all.weight, a->all.weight);
    return order ? order : strverscmp(a->label, b->label);
}

struct functions functions_of(const struct profile *profile)
{
    const struct node *root = &profile->tree.root;
    struct functions functions = {0};
    for (const struct node *program = root->first_child; program; program = program->next_sibling)
        for (const struct node *pool = program->first_child; pool; pool = pool->next_sibling)
            APPEND_TO(functions.pools, functions.count) = functions_in(pool, root);
    if (functions.count)
        qsort(functions.pools, functions.count, sizeof *functions.pools, by_weight);
    return functions;
}

void functions_release(struct functions *functions)
{
    for (size_t index = 0; index < functions->count; index++) {
        free(functions->pools[index].label);
        free(functions->pools[index].list);
    }
    free(functions->pools);
}

bool hits_are_notable(const struct hits *hits, size_t place)
{
    return place == 0 || hits->share >= NOTABLE_SHARE;
}

char *samples_sentence(const struct profile *profile, const struct outcome *outcome)
{
    char *sentence = profile_summary(profile);
    if (outcome && outcome->sampling_remark)
        must_append(&sentence, ", since ", "%s", outcome->sampling_remark);
    must_append(&sentence, "", ".");
    return sentence;
}
