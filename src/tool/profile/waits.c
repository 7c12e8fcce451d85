/* waits.c: the rows of NAME.stacks.csv as a profile. */
#include "tool/profile/profile.h"

#include "tool/profile/unwind.h"

struct reading {
    struct profile *profile;
    const char *run;
};

static void add_row(const struct loaded_row *row, void *context)
{
    const struct reading *reading = context;
    struct tree *tree = &reading->profile->tree;
    uint64_t wait_ns = row_amount(row, AMOUNT_WAIT_NS).value;
    if (!wait_ns || (reading->run && strcmp(reading->run, row->text[COLUMN_RUN]) != 0))
        return;
    struct stack stack;
    char *wait = row_wait_label(row), *leaf = must_format("[%s]", wait);
    char *names = must_format("%s", row->text[COLUMN_STACK]);
    stack.frames[0] = tree_frame(tree, FRAME_WAIT, leaf, "");
    stack.depth = 1;
    while (*names && stack.depth < DEEPEST_STACK) { /* from the last, which is the innermost */
        char *separator = strrchr(names, ';'), *name = separator ? separator + 1 : names;
        stack.frames[stack.depth++] =
            tree_frame(tree, *name == '[' ? FRAME_MISSING : FRAME_NATIVE, name, "");
        if (!separator)
            break;
        *separator = '\0';
    }
    stack.frames[stack.depth++] = pool_frame(tree, row);
    stack.frames[stack.depth++] = tree_frame(tree, FRAME_THREADS, row->text[COLUMN_PROGRAM], "");
    tree_add(tree, stack.frames, stack.depth, wait_ns, row_amount(row, AMOUNT_SAMPLES).value);
    free(names);
    free(leaf);
    free(wait);
}

bool profile_load_waits(struct profile *profile, struct loader *rows, const char *run)
{
    *profile = (struct profile){.is_clock = true, .periods_differ = true};
    if (loader_has(rows, IN_STACKS))
        profile->event = must_format("waiting threads");
    return loader_rows(rows, IN_STACKS, add_row, &(struct reading){profile, run});
}
