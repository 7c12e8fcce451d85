/* sites.h: what a sleeping thread's stack tells: where the program's own code begins, and what the
 * wrappers below it were doing with their futex. */
#pragma once

#include "format/waits.h"
#include "tool/profile/tree.h"

/* Texts last until the end. */
struct stack_facts {
    const char *site, *routine; /* the innermost and the outermost of its own functions, or "" */
    enum wait_kind kind;        /* WAIT_FUTEX if no wrapper tells */
    const char *object;         /* or NULL */
};

/* node is the innermost frame's. */
const struct stack_facts *stack_facts_of(const struct node *node);

/* False for the libraries through which programs wait. */
bool file_is_own_code(const char *name);
