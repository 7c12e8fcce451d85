/* sample_files.h: from the paths that a user names to sample files. */
#pragma once

#include "tool/profile/request.h"

struct sample_file {
    char *path;
    dev_t device;
    ino_t inode;
    bool named; /* by the user, and not just found */
};

struct sample_files {
    struct sample_file *list;
    size_t count;
};

/* Each file comes once. False, after a complaint unless quiet, if a path leads nowhere. */
bool sample_files_find(struct sample_files *files, const struct profile_request *request);
void sample_files_free(struct sample_files *files);

/* Whether what follows a report's stem is .PID.perf or .PID-N.perf, with this ending for .perf. */
bool is_recording_suffix(const char *suffix, const char *ending);
