/* unwind.h: from a sample to its stack of frames. */
#pragma once

#include "tool/profile/process.h"

enum { DEEPEST_STACK = 1024 };

struct stack {
    const struct frame *frames[DEEPEST_STACK + 4]; /* innermost first; then room for its roots */
    size_t depth;
    bool is_partial;   /* its thread's start was not reached */
    struct lack *lack; /* of the innermost frame, or NULL */
};

void unwind_sample(struct stack *stack, struct process *process, const struct sample *sample);

/* Of a sleeping thread, the kernel tells only where it stands and its stack pointer. */
enum { UNKNOWN_REGISTER = 1 };

/* For this machine's own processes. stack is a copy from sp on. */
struct machine machine_of_sleeper(uint64_t pc, uint64_t sp, const char *stack, size_t size);

/* By the site's table, or else by the frame pointer. */
enum step unwind_step(const struct site *site, struct machine *machine);

/* Stands in for unwind_step. The site's frame is the last on the stack, and step may replace it. */
struct stepper {
    enum step (*step)(void *context, const struct site *site, struct machine *machine,
                      struct stack *stack);
    void *context;
};

void unwind_sleeper(struct stack *stack, struct process *process, struct machine *machine,
                    struct stepper stepper);
