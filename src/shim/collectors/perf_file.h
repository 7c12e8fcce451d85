/* perf_file.h: a process's NAME.PID.perf or NAME.PID.trace.perf. Under the lock.
 *
 * A file that cannot be written costs one line on stderr, and ends at its last whole record. */
#pragma once

#include "format/growing.h"
#include "record/perf_mappings.h"

struct perf_file {
    struct perf_writer writer;
    struct kept_fd fd;
    struct growing growing;
    /* If set, any spill follows a rotation, and first has this write what a file starts with. */
    void (*put_start)(struct perf_file *file);
    bool failed;
    char path[PATH_SIZE];
    struct mapping_scan mappings;
    _Alignas(uint64_t) char buffer[256 * 1024];
};

/* Makes a file under a name that is free, and forgets any former one. False after a warning. */
bool perf_file_create(struct perf_file *file, const char *ending);

/* If the file has been rotated, takes up the new one and returns true. It is empty. */
bool perf_file_follow_rotation(struct perf_file *file);

/* Stores what the writer holds. */
void perf_file_spill(struct perf_file *file);

void perf_file_overwrite_start(struct perf_file *file, const void *data, size_t size);
void perf_file_remove(struct perf_file *file);
