/* request.h: which samples to read. */
#pragma once

#include <sys/types.h>

#include "sys/base.h"

/* All but the paths are optional. */
struct profile_request {
    const char *const *paths; /* reports, sample files or folders */
    size_t path_count;
    const pid_t *pids; /* only these processes */
    size_t pid_count;
    const char *run;        /* only this run, or "latest" */
    uint64_t not_before_ns; /* only processes that started at this Unix time or later */
    const char *debug_folder;
    bool lines;       /* add inlined functions, and end each stack with its source line */
    bool leaves_only; /* only the function that each sample hit, without its callers */
    bool quiet;       /* no warnings */
};
