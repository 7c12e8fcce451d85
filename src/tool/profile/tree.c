#include "tool/profile/tree.h"

#include <stdlib.h>

const struct frame *tree_frame(struct tree *tree, enum frame_kind kind, const char *name,
                               const char *module)
{
    size_t name_size = strlen(name) + 1, module_size = strlen(module) + 1;
    unsigned key_size = (unsigned)(1 + name_size + module_size);
    struct frame *frame = must_alloc(1, sizeof *frame + key_size), *known;
    frame->kind = kind;
    frame->key[0] = (char)kind;
    frame->name = memcpy(frame->key + 1, name, name_size);
    frame->module = memcpy(frame->key + 1 + name_size, module, module_size);
    HASH_FIND(hh, tree->frames, frame->key, key_size, known);
    if (known) {
        free(frame);
        return known;
    }
    HASH_ADD_KEYPTR(hh, tree->frames, frame->key, key_size, frame);
    return frame;
}

static struct node *child_of(struct tree *tree, struct node *parent, const struct frame *frame)
{
    if (parent->first_child && parent->first_child->frame == frame)
        return parent->first_child;
    const void *key[] = {parent, frame};
    struct node *child;
    HASH_FIND(hh, tree->nodes, key, sizeof key, child);
    if (child)
        return child;
    child = must_alloc(1, sizeof *child);
    child->parent = parent;
    child->frame = frame;
    child->next_sibling = parent->first_child;
    HASH_ADD(hh, tree->nodes, parent, sizeof key, child);
    parent->first_child = child;
    return child;
}

struct node *tree_add(struct tree *tree, const struct frame *const *stack, size_t depth,
                      uint64_t weight, uint64_t samples)
{
    struct node *node = &tree->root;
    for (;;) {
        node->weight += weight;
        node->samples += samples;
        if (depth == 0)
            return node;
        depth--;
        node = child_of(tree, node, stack[depth]);
    }
}

static int by_name(const void *left, const void *right)
{
    const struct frame *a = (*(struct node *const *)left)->frame;
    const struct frame *b = (*(struct node *const *)right)->frame;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->module, b->module);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    return a->weight == b->weight ? by_name(left, right) : ORDER_OF(b->weight, a->weight);
}

const struct node **node_children(const struct node *node, bool by_weight)
{
    size_t count = 0;
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        count++;
    const struct node **children = must_alloc(count + 1, sizeof *children), **at = children;
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        *at++ = child;
    qsort(children, count, sizeof *children, by_weight ? heaviest_first : by_name);
    return children;
}

void tree_free(struct tree *tree)
{
    HASH_FREE_ALL(tree->nodes);
    HASH_FREE_ALL(tree->frames);
}
