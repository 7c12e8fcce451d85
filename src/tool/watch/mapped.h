/* mapped.h: the code that a process has mapped by now, as perf's records. A forked child's file
 * needs its parent's, and one that was rotated needs them again. */
#pragma once

#include "record/perf_mappings.h"

/* All zeros is empty. */
struct mapped {
    struct mapping_record **records;
    size_t count;
};

/* Keeps a copy, in place of those that it covers. */
void mapped_add(struct mapped *mapped, const struct mapping_record *record);

/* Adds what /proc shows and this lacks, at the end. Returns how many. */
size_t mapped_catch_up(struct mapped *mapped, pid_t pid, uint64_t time);

struct mapped mapped_copy(const struct mapped *mapped);
void mapped_clear(struct mapped *mapped);

/* Writes the last count of them, as the writer's process's. */
void mapped_put(const struct mapped *mapped, size_t count, struct perf_writer *writer);
