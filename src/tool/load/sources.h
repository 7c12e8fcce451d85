/* sources.h: from the paths that a user names to the files that are read. */
#pragma once

#include <sys/types.h>

#include "tool/load/load.h"

struct source {
    char *path;
    dev_t device;
    ino_t inode;
    uint64_t size;
    bool named;       /* by the user, and not just found */
    int copy_fd;      /* a pipe's or a UTF-16 file's contents, to be read in its place; or -1 */
    unsigned scopes;  /* the kinds of row that it holds */
    bool read_before; /* so its warnings have been given */
};

struct sources {
    struct source *list;
    size_t count;
};

/* Each file comes once, however many paths lead to it. */
bool sources_find(struct sources *sources, const struct load_request *request);
void sources_free(struct sources *sources);

/* A descriptor for pread that gives UTF-8, or -errno. */
int source_open(struct source *source);
void source_close(const struct source *source, int fd);
