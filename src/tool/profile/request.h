/* request.h: which samples to read. */
#pragma once

#include "tool/read/files.h"

/* All but the files are optional. */
struct profile_request {
    const struct files *files; /* those of FILE_SAMPLES are read */
    const char *run;           /* only this run, or "latest" */
    uint64_t not_before_ns;    /* only processes that started at this Unix time or later */
    const char *debug_folder;
    bool lines;       /* add inlined functions, and end each stack with its source line */
    bool leaves_only; /* only the function that each sample hit, without its callers */
    bool quiet;       /* no warnings */
};
