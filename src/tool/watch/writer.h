/* writer.h: the one writer of the rows that pcrun itself adds to a report. A file that cannot be
 * written costs one warning, and its rows. */
#pragma once

#include "format/report_file.h"
#include "format/row.h"

/* Set the first four, and leave the rest zero. */
struct writer {
    const char *pattern;                    /* of the report's path (format/path.h) */
    const struct process_identity *process; /* whose rows they are */
    struct layout layout;
    bool is_for_any_user; /* the program may change user, and must still reach the files */

    struct written_file {
        struct report_file file;
        char *path; /* NULL until it is open */
        struct text queue;
        bool has_failed;
    } files[SCOPE_COUNT];
};

/* The main report's path, or with an ending that of a file beside it. Free it. */
char *writer_path(const struct writer *writer, const char *ending);

/* Makes the file and its header now, and not with the first row. Returns 0 or -errno, quietly. */
int writer_open(struct writer *writer, enum scope scope);

/* Queues a row, whose process is filled in here. */
void writer_add(struct writer *writer, const struct row *row);
void writer_flush(struct writer *writer);
