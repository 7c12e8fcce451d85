/* request.h: which samples to read. */
#pragma once

#include "tool/read/load.h"

/* All but the files are optional. */
struct profile_request {
    const struct files *files; /* those of FILE_SAMPLES are read */
    struct loader *rows;       /* they tell what the pools are called */
    const char *run;           /* only this run, or "latest" */
    uint64_t not_before_ns;    /* only processes that started at this Unix time or later */
    const char *debug_folder;
    bool lines;            /* add inlined functions, and end each stack with its source line */
    bool puts_off_inlined; /* reading debug information can take seconds: see modules_inlined */
    bool leaves_only;      /* only the function that each sample hit, without its callers */
    bool by_thread;        /* a frame for each thread stands between its pool and its stack */
    bool quiet;            /* nothing on stderr, even if no file can be read */
};
