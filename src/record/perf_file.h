/* perf_file.h: a process's NAME.PID.perf or NAME.PID.trace.perf. Async-signal-safe.
 *
 * A file that cannot be written ends at its last whole record. */
#pragma once

#include "format/growing.h"
#include "record/perf_mappings.h"
#include "sys/arena.h"

struct perf_file {
    struct perf_writer writer;
    struct arena *arena; /* the owner sets this and the next */
    void (*complain)(const char *path, int error);
    struct kept_fd fd;
    struct growing growing;
    /* If set, each spill checks for a rotation, and calls this to write the new file's start. */
    void (*put_start)(struct perf_file *file);
    void *owner; /* for put_start */
    bool failed;
    char path[PATH_SIZE];
    struct mapping_scan mappings;
    _Alignas(uint64_t) char buffer[256 * 1024];
};

/* Completes a complaint's "cannot write PATH: CAUSE". */
#define RECORDING_ENDS "The program goes on, and the recording ends here"

/* Forgets any former file. The writer can be used from here on, if it is not spilled. */
void perf_file_start(struct perf_file *file, pid_t pid);

/* Makes the file under a name that is free. path holds its stem. False after a complaint. */
bool perf_file_create(struct perf_file *file, pid_t pid, const char *ending);

/* Has put_start write to the empty file, ahead of what the writer holds. */
void perf_file_put_start(struct perf_file *file);

/* If the file has been rotated, takes up the new one and returns true. It is empty. */
bool perf_file_follow_rotation(struct perf_file *file);

/* Stores what the writer holds. */
void perf_file_spill(struct perf_file *file);

void perf_file_overwrite_start(struct perf_file *file, const void *data, size_t size);
void perf_file_remove(struct perf_file *file);
