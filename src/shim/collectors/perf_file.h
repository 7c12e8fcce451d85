/* perf_file.h: a process's NAME.PID.perf or NAME.PID.trace.perf. Under the lock.
 *
 * A file that cannot be written costs one line on stderr, and ends at its last whole record. */
#pragma once

#include "record/perf_mappings.h"
#include "sys/kept_fd.h"

struct perf_file {
    struct perf_writer writer;
    struct kept_fd fd;
    uint64_t size, next_space_check;
    bool failed;
    char path[PATH_SIZE];
    struct mapping_scan mappings;
    _Alignas(uint64_t) char buffer[256 * 1024];
};

/* Makes a file under a name that is free, and forgets any former one. False after a warning. */
bool perf_file_create(struct perf_file *file, const char *ending);

/* Stores what the writer holds. */
void perf_file_spill(struct perf_file *file);

void perf_file_overwrite_start(struct perf_file *file, const void *data, size_t size);
void perf_file_remove(struct perf_file *file);
