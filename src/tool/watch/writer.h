/* writer.h: the one writer of the rows that pcrun itself adds to a report. A file that cannot be
 * written costs one warning, and its rows. */
#pragma once

#include "format/report_file.h"
#include "format/row.h"

/* Set the first part, and leave the rest zero. */
struct writer {
    const char *pattern;                    /* of the report's path (format/path.h) */
    const char *setting;                    /* that it is made from, as the program gets it */
    const struct process_identity *process; /* whose rows they are, unless a row says */
    struct layout layout;
    uint64_t interval_ns;
    bool is_for_any_user; /* the program may change user, and must still reach the files */
    void (*show_interval)(const struct row *row); /* or NULL */

    struct written_file {
        struct report_file file;
        char *path;          /* NULL until it is open */
        char *wanted_path;   /* the same, unless something else was there */
        uint64_t process_id; /* of the last row */
        struct text queue;
        bool has_failed;
    } files[SCOPE_COUNT];
};

/* The main report's path, or with an ending that of a file beside it. Free it. */
char *writer_path(const struct writer *writer, const char *ending);

/* The path of another process's report, without its .csv. Free it. */
char *writer_stem_of(const struct writer *writer, const struct process_identity *process);

/* Makes the file and its header now, and not with the first row. Returns 0 or -errno, quietly. */
int writer_open(struct writer *writer, enum scope scope);

/* Queues a row, for the file that its process's shim would take. */
void writer_add(struct writer *writer, const struct row *row);

/* Does nothing in a run without intervals. */
void writer_add_interval(struct writer *writer, const struct process_identity *process,
                         const struct thread_identity *thread, const struct timespan *span);

void writer_flush(struct writer *writer);
