/* program.h: finds the program, and tells whether it can take the shim. */
#pragma once

#include "sys/base.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_STATIC,
    OBSTACLE_PRIVILEGED,
    OBSTACLE_MUSL,
    OBSTACLE_32_BIT,
    OBSTACLE_OTHER_CPU,
    OBSTACLE_GO,
};

struct program_traits {
    enum obstacle obstacle;
    bool is_dynamic;
    bool uses_asan;
};

/* Searches PATH as execvp does. Returns a path to free, or NULL with errno set. */
char *program_find(const char *name);

/* Follows a script to its interpreter. What cannot be read is taken to have no obstacle. */
struct program_traits program_inspect(const char *path);

/* Completes "PROGRAM ...". */
const char *obstacle_text(enum obstacle obstacle);
