/* unwind.h: from a sample to its stack of frames. */
#pragma once

#include "tool/profile/process.h"

enum { DEEPEST_STACK = 1024 };

struct stack {
    const struct frame *frames[DEEPEST_STACK + 3]; /* innermost first; then room for its roots */
    size_t depth;
    bool is_partial; /* its thread's start was not reached */
};

void unwind_sample(struct stack *stack, struct process *process, const struct sample *sample);
