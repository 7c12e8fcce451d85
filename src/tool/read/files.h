/* files.h: the one finder of a run's files, from the paths that a user names or from pcrun's -o. */
#pragma once

#include <sys/types.h>

#include "format/file_name.h"
#include "format/identity.h"

struct file_query {
    char *const *paths; /* files, folders or "-" */
    size_t path_count;
    /* Or else an output pattern (format/path.h): the files of every process of this one's rank. */
    const char *pattern;
    const struct process_identity *process;
    uint64_t changed_since_ns; /* by the file system's clock */
};

/* What --run was given, which may be NULL: the word for the run that started last, or an id. */
bool run_is_latest(const char *run);
bool run_is_named(const char *run);

struct found_file {
    char *path;
    struct file_role role;
    bool named;        /* by the user, and not just found */
    bool is_continued; /* by the next in the list, a later piece of the same file */
    dev_t device;
    ino_t inode;
    uint64_t size;

    /* What reading it has shown. */
    int copy_fd;     /* a pipe's, a packed or a UTF-16 file's contents, to be read instead; or -1 */
    unsigned scopes; /* the kinds of row that it holds */
    bool read_before; /* so its warnings have been given */
    bool is_whole; /* it is one byte shorter than pcrun left it: only the last line end is gone */
};

struct files {
    struct found_file *list;
    size_t count;
};

/* Each file of these kinds comes once, however many paths lead to it. False, after a complaint, if
 * a path leads nowhere; a pattern may. Free the list in any case. */
bool files_find(struct files *files, const struct file_query *query, unsigned kinds);
void files_free(struct files *files);

/* Keeps what a pipe gives as the file's contents. Returns an errno. */
int contents_take_stream(struct found_file *file, int fd);

/* A descriptor for pread, or -errno. */
int contents_open(struct found_file *file);
const char *contents_error_text(const struct found_file *file, int error);
void contents_close(const struct found_file *file, int fd);
