/* python.h: the Python functions on a thread's stack, from the memory of CPython 3.11 to 3.14. */
#pragma once

#include "tool/profile/unwind.h"

#define PYTHON_FILES "python*,libpython*"

/* The module of the frames that are the standard library's. */
#define PYTHON_LIBRARY "python"

/* NULL if the process is no such Python. */
struct python *python_open(struct process *process);
void python_close(struct python *python);
void python_forget(struct python *python); /* it reuses the memory of functions */

/* Replaces the interpreter's C frames with Python's. tid is as the thread's own namespace has it.
 */
void python_add_frames(struct python *python, pid_t tid, struct stack *stack);
