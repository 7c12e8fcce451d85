/* process.h: the threads and the code of the process in one sample file, over time. */
#pragma once

#include "perf/counters.h"
#include "record/perf_stream.h"
#include "tool/profile/modules.h"

struct process {
    const struct stream *stream;
    struct modules *modules;
    uint32_t owner;           /* its user */
    uint64_t written_unix_ns; /* when it last was */
    /* process_survey fills the rest. */
    uint32_t pid;
    uint64_t samples, lost, throttles;
    struct count count;
    bool is_cut, same_boot;
    struct mapping *mappings;
    size_t mapping_count;
    struct thread_life *threads;
    struct place *places;
    struct symbols jit_symbols;
    bool has_read_jit;
};

/* Reads all records but the samples, since those of different threads are not in order. */
void process_survey(struct process *process);

/* The pool of the thread that this sample record is from. */
const struct frame *process_pool(struct process *process, const struct perf_event_header *record,
                                 uint32_t tid);

/* NULL if no code was there. */
const struct site *process_site(struct process *process, uint64_t address, uint64_t time);

void process_free(struct process *process);
