/* perf_mappings.h: records for the code that the kernel did not report as it was mapped: what came
 * before the event, during a pause, or while a ring was full. Async-signal-safe. */
#pragma once

#include "format/path.h"
#include "perf/ring.h"
#include "record/perf_records.h"
#include "sys/elf_note.h"

/* All zeros at first. The buffers are here to spare the stack. */
struct mapping_scan {
    uint64_t written[2048]; /* hashes, so that a later scan adds only what is new */
    char lines[2 * PATH_SIZE];
    _Alignas(uint64_t) char elf_start[ELF_START_SIZE];
};

/* Appends a record for each executable mapping of a process, 0 being this one. False if /proc does
 * not tell. */
bool perf_put_mappings(struct perf_writer *writer, struct mapping_scan *scan, pid_t pid,
                       uint64_t time);

bool path_is_library(const char *path);

/* Whether it is of memory that no ELF file fills, as a JIT's is. */
bool mapping_is_anonymous(const struct mapping_record *record);

/* Whether a PERF_RECORD_MMAP2 is of code or of a library. */
bool mapping_is_needed(const struct mapping_record *record);

/* The ring's oldest record must be a PERF_RECORD_MMAP2. Appends it if it is needed. */
void perf_put_mapping_from_ring(struct perf_writer *writer, struct mapping_scan *scan,
                                const struct ring *ring, size_t size);

/* Where the kernel's code starts, if this user may know. perf names no kernel function without. */
void perf_put_kernel_mapping(struct perf_writer *writer, struct mapping_scan *scan);

/* Looks in the first size bytes of an ELF file, which are aligned. */
bool build_id_find(struct build_id *id, const char *elf, size_t size);
