/* perf_trace.h: a hardware trace in perf's seekable format, the only one from which perf decodes
 * it. Async-signal-safe. */
#pragma once

#include "perf/tracer.h"
#include "perf/tsc.h"
#include "record/perf_records.h"

struct file_section {
    uint64_t offset, size;
};

/* All that comes before the records. */
struct trace_file_start {
    char magic[8];
    uint64_t header_size, event_size;
    struct file_section events, records, unused;
    uint64_t features[4];

    char attr[STORED_ATTR_SIZE];
    struct file_section ids;
    uint64_t id;
};

/* It says how long the file is, and so is written again whenever the file has grown. */
struct trace_file_start perf_trace_start(const struct tracer *tracer, uint64_t file_size);

/* The first records: how to decode the trace, and its times. */
void perf_put_trace_facts(struct perf_writer *writer, const struct tracer *tracer,
                          const struct tsc_conversion *conversion);

/* index numbers the buffers from 0. ticks is tsc_now(), from which a decoder takes the high bits
 * that the trace's own time stamps lack. */
void perf_put_trace_data(struct perf_writer *writer, const struct aux_contents *contents,
                         uint32_t index, pid_t tid, uint64_t ticks);
