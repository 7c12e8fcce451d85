/* tree.h: stacks, merged. */
#pragma once

#include "tool/base/lookup.h"

enum frame_kind {
    FRAME_THREADS, /* a program or a pool */
    FRAME_NATIVE,
    FRAME_KERNEL,
    FRAME_JIT,
    FRAME_LINE,
    FRAME_WAIT,
    FRAME_PUT_OFF, /* in place of the functions that are inlined at an address */
    FRAME_MISSING, /* in place of what could not be found out */
};

/* There is one for each name, module and kind, so they compare by address. */
struct frame {
    UT_hash_handle hh;
    enum frame_kind kind;
    const char *name, *module; /* module is a file's name, or "" */
    char key[];
};

struct node {
    UT_hash_handle hh;
    struct node *parent; /* with frame, the key */
    const struct frame *frame;
    struct node *first_child, *next_sibling;
    uint64_t weight, samples; /* with its children's; weight is the sum of the samples' periods */
};

/* All zeros is empty. */
struct tree {
    struct node root;
    struct node *nodes;
    struct frame *frames;
};

const struct frame *tree_frame(struct tree *tree, enum frame_kind kind, const char *name,
                               const char *module);

/* The stack starts with its innermost frame, whose node is returned. */
struct node *tree_add(struct tree *tree, const struct frame *const *stack, size_t depth,
                      uint64_t weight, uint64_t samples);

/* By name, or heaviest first. Free the list, which ends with NULL. */
const struct node **node_children(const struct node *node, bool by_weight);

void tree_free(struct tree *tree);
