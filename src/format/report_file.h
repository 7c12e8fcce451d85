/* report_file.h: a CSV file that many processes append to, under one header. Async-signal-safe.
 *
 * Whole rows go out in single O_APPEND writes, which a local file system never interleaves. */
#pragma once

#include "sys/kept_fd.h"
#include "sys/text.h"

struct report_file {
    struct kept_fd fd;
    bool is_stream;    /* a pipe or device: each process has to write its own header */
    bool wrote_header; /* this process began the file */
    bool moved;        /* the path held something else, and now names a free file beside it */
};

/* Opens or makes the file. Returns 0 or -errno, and never overwrites. */
int report_file_open(struct report_file *file, struct text *path, const struct text *header,
                     bool make_folders);

/* Whether the descriptor is still ours, and the file still has a name. */
bool report_file_usable(const struct report_file *file);
