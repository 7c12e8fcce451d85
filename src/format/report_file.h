/* report_file.h: a CSV file that many processes append to, under one header. Async-signal-safe.
 *
 * Whole rows go out in single O_APPEND writes, which a local file system never interleaves. */
#pragma once

#include "format/growing.h"
#include "sys/text.h"

/* Rows are queued until there are this many bytes. */
enum { BATCH_SIZE = 64 * 1024 };

enum report_opening {
    REPORT_MAKES_FOLDERS = 1,
    REPORT_IS_ONE_OF_MANY = 2, /* each process makes one, so even a header can fill a disk */
};

struct report_file {
    struct kept_fd fd;
    struct growing growing;
    bool is_stream;    /* a pipe or device: each process has to write its own header */
    bool wrote_header; /* this process began the file */
    /* EEXIST or EPLANTED if the path held something else, and now names a free file beside it. */
    int moved_for;
};

/* Opens or makes the file. Returns 0 or -errno, and never overwrites. */
int report_file_open(struct report_file *file, struct text *path, const struct text *header,
                     unsigned how);

/* For a rotated file that cannot be opened again: goes on with the old descriptor. */
int report_file_resume(struct report_file *file, const struct text *header);

/* Whether the descriptor is still ours and the file was not rotated. If not, open it again. */
bool report_file_is_current(struct report_file *file, char *path);

/* Adds whole rows to a file that is no stream. After -ESTALE, open it again and repeat this. */
int report_file_append(struct report_file *file, const struct text *rows);
