/* process.h: the threads and the code of the process in one sample file, over time. */
#pragma once

#include "perf/counters.h"
#include "record/perf_stream.h"
#include "tool/profile/jit_map.h"
#include "tool/profile/modules.h"
#include "tool/profile/pools.h"

struct process {
    const struct stream *stream;
    struct modules *modules;
    const struct nameless *nameless;
    const char *kept_map;     /* where its JIT's map was kept, if it was; or NULL */
    uint32_t owner;           /* its user */
    uint64_t written_unix_ns; /* when the sample file was last written */
    /* process_survey fills the rest. */
    uint32_t pid;
    uint64_t samples, lost, throttles;
    struct count count;
    bool is_cut, same_boot;
    struct mapping *mappings;
    size_t mapping_count;
    struct anonymous_range *anonymous; /* mapped since the last mapping of a file */
    struct thread_life *threads;
    struct place *places;
    struct jit_map jit;
    bool has_read_jit, is_jvm;
};

/* Reads all records but the samples, since those of different threads are not in order. */
void process_survey(struct process *process);

/* The pool of the thread that this sample record is from. */
const struct frame *process_pool(struct process *process, const struct perf_event_header *record,
                                 uint32_t tid);

/* The thread itself: its name, and its id in place of a module. */
const struct frame *process_thread(struct process *process, const struct perf_event_header *record,
                                   uint32_t tid);

/* NULL if no code was there. */
const struct site *process_site(struct process *process, uint64_t address, uint64_t time);

/* For a living process: these replace all its mappings, and must last as long. */
void process_set_mappings(struct process *process, struct mapping_record *const *records,
                          size_t count);

bool process_has_code_at(struct process *process, uint64_t address);

/* The variable around an address and the offset into it, by the nearest file below; or NULL. */
const char *process_variable(struct process *process, uint64_t address, uint64_t *offset);

/* Of a variable in the first file whose name matches one of the patterns and that has it; or 0. */
uint64_t process_variable_address(struct process *process, const char *files, const char *name);

void process_free(struct process *process);
