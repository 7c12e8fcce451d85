#include "tool/model/function_totals.h"

#include <stdlib.h>

uint64_t node_own_weight(const struct node *node)
{
    uint64_t weight = node->weight;
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        weight -= child->weight;
    return weight;
}

uint64_t node_own_samples(const struct node *node)
{
    uint64_t samples = node->samples;
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        samples -= child->samples;
    return samples;
}

static void add_calls(struct function_totals *totals, const struct node *caller,
                      struct function_place place)
{
    for (const struct node *node = caller->first_child; node; node = node->next_sibling) {
        place.function = node->frame;
        struct function_total *total = HASH_GET(totals->table, &place, sizeof place);
        total->place = place;
        total->weight += node_own_weight(node);
        total->samples += node_own_samples(node);
        if (!total->open_calls) /* a recursive call is already in the outer one's weight */
            total->total_weight += node->weight;
        total->open_calls++;
        add_calls(totals, node, place);
        total->open_calls--;
    }
}

static void add_pool(struct function_totals *totals, const struct node *pool, unsigned keys)
{
    struct function_place place = {
        .program = keys & (KEY_PROGRAM | KEY_POOL | KEY_THREAD) ? pool->parent->frame : NULL,
        .pool = keys & (KEY_POOL | KEY_THREAD) ? pool->frame : NULL};
    if (!(keys & KEY_THREAD)) {
        add_calls(totals, pool, place);
        return;
    }
    for (const struct node *thread = pool->first_child; thread; thread = thread->next_sibling) {
        place.thread = thread->frame;
        add_calls(totals, thread, place);
    }
}

static int by_total(const void *left, const void *right)
{
    const struct function_total *a = *(void *const *)left, *b = *(void *const *)right;
    int order = ORDER_OF(b->total_weight, a->total_weight);
    return order ? order : strcmp(a->place.function->name, b->place.function->name);
}

static int by_own_weight(const void *left, const void *right)
{
    const struct function_total *a = *(void *const *)left, *b = *(void *const *)right;
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : by_total(left, right);
}

struct function_totals function_totals_of(const struct profile *profile, unsigned keys)
{
    struct function_totals totals = {0};
    for (const struct node *program = profile->tree.root.first_child; program;
         program = program->next_sibling)
        for (const struct node *pool = program->first_child; pool; pool = pool->next_sibling)
            add_pool(&totals, pool, keys);
    totals.list = must_alloc(HASH_COUNT(totals.table), sizeof *totals.list);
    for (struct function_total *total = totals.table; total; total = total->hh.next)
        if (total->weight || total->place.function->kind != FRAME_MISSING)
            totals.list[totals.count++] = total;
    qsort(totals.list, totals.count, sizeof *totals.list, by_own_weight);
    return totals;
}

void function_totals_sort_by_total(struct function_totals totals)
{
    qsort(totals.list, totals.count, sizeof *totals.list, by_total);
}

void function_totals_release(struct function_totals *totals)
{
    HASH_FREE_ALL(totals->table);
    free(totals->list);
}
