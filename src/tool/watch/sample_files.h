/* sample_files.h: sorts the records of a whole tree into a file for each process and program, as
 * their shims would have written them. One that takes no sample gets none. */
#pragma once

#include "perf/ring.h"
#include "record/notice.h"
#include "tool/watch/roster.h"

struct sample_files;

struct sample_files *sample_files_create(const struct watch *watch, const struct roster *roster);
void sample_files_destroy(struct sample_files *files);

/* The ring's oldest record, and a NOTICE_PROCESS. Both come in order of time. */
void sample_files_take(struct sample_files *files, const struct ring *ring,
                       struct perf_event_header header, uint64_t time);
void sample_files_note(struct sample_files *files, pid_t pid, const struct notice *notice);

/* What the kernel tells only of the whole tree. It goes into the newest file, after a write. With
 * none, the program gets one, which then says why there are no samples. */
void sample_files_account(struct sample_files *files, uint64_t lost, const struct count *gain,
                          uint64_t time);

/* Also closes the files of the processes that were gone at the last call. */
void sample_files_write(struct sample_files *files, uint64_t time);
