/* watch.h: what all parts of the watcher share. watcher.h says how they work together. */
#pragma once

#include "tool/read/load.h"
#include "tool/watch/remainder.h"

struct watch {
    /* The watcher's creator sets these. */
    struct writer *writer;
    const struct settings *settings;
    const struct load_request *files; /* of this run */
    const struct sampler *sampler;    /* or NULL */
    bool is_attached;                 /* pcrun -p: no shim in these processes works for this run */
    bool follows_children;
    bool samples_waits;

    const struct event_set *events;
    const char *path_start;   /* of the files that shims look for (format/duties.h), or NULL */
    struct reported reported; /* the thread rows that the watcher has written */
    uint64_t last_find_ns;    /* when it last began to count a thread, or 0 */
    void (*keep_up)(void);    /* a long loop calls it, so that rings and sockets do not fill */
};
