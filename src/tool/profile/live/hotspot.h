/* hotspot.h: the Java methods on a stack, from the tables that the JVM exports for debuggers. It
 * needs no option and no agent. Only for x86-64. */
#pragma once

#include "tool/profile/unwind.h"

/* NULL if the process has no JVM, or none that has come far enough. */
struct hotspot *hotspot_open(struct process *process);
void hotspot_close(struct hotspot *jvm);

/* The JVM reuses the memory of code and of classes. */
void hotspot_forget(struct hotspot *jvm);

/* A stepper's step, for code that has no file. */
enum step hotspot_step(struct hotspot *jvm, const struct site *site, struct machine *machine,
                       struct stack *stack);
