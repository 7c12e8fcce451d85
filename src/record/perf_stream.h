/* perf_stream.h: reading a sample file, which may be cut short or damaged anywhere. */
#pragma once

#include "record/perf_records.h"

struct stream {
    const char *data; /* aligned to 8 bytes */
    size_t size;
    /* From the records at its start. Strings point into data, and are "" where it has none. */
    struct perf_event_attr attr;
    const char *event, *architecture, *run, *program, *boot;
    uint64_t started_ns, born_ns, uid; /* see struct recording_origin */
};

struct sample {
    uint64_t ip, time, period;
    uint32_t pid, tid;
    bool in_kernel, is_32_bit;
    const uint64_t *chain, *registers; /* registers is NULL if it has none */
    size_t chain_length;
    const char *stack;
    size_t stack_size;
};

/* Reads the start of data. False if it is not a sample file of pcshim's. */
bool stream_start(struct stream *stream, const char *data, size_t size);

/* The record after this one, or the first after NULL. NULL at the end, or at damage. */
const struct perf_event_header *stream_next(const struct stream *stream,
                                            const struct perf_event_header *record);

bool stream_sample(const struct stream *stream, const struct perf_event_header *record,
                   struct sample *sample);

/* The string that follows a record's first offset bytes, or NULL if it does not end there. */
const char *record_string(const struct perf_event_header *record, size_t offset);

/* From the trailer of a record that is long enough to have one. */
uint64_t record_time(const struct perf_event_header *record);
