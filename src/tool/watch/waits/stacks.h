/* stacks.h: the stacks of one process's sleeping threads, read while it runs on. */
#pragma once

#include "tool/profile/unwind.h"

struct sleeper {
    pid_t own_tid; /* in its own namespace */
    uint64_t pc, sp;
    /* Of the last reading: how far up it came, or 0, and where a larger copy took it no further. */
    uint64_t reach, dead_end;
};

struct stacks *stacks_open(pid_t pid, uint64_t born_ns);
void stacks_close(struct stacks *stacks);

/* Its innermost frame, in a tree that all processes share. NULL if its memory may not be read. */
const struct node *stacks_read(struct stacks *stacks, struct sleeper *sleeper);

/* After that: the variable at an address, and how far into it that lies; or NULL. */
const char *stacks_variable(struct stacks *stacks, uint64_t address, uint64_t *offset);

/* The same stack without a FRAME_PUT_OFF. Those of a file that is wanted give its inlined
 * functions. */
const struct node *stack_with_inlined(const struct node *node, bool (*is_wanted)(const char *file));
