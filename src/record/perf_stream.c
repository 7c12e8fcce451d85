#include "record/perf_stream.h"

enum { FILE_HEADER_SIZE = 16, WORD = sizeof(uint64_t) };

const struct perf_event_header *stream_next(const struct stream *stream,
                                            const struct perf_event_header *record)
{
    size_t at =
        record ? (size_t)((const char *)record - stream->data) + record->size : FILE_HEADER_SIZE;
    if (stream->size - at < sizeof *record)
        return NULL;
    record = (const void *)(stream->data + at);
    bool is_whole = record->size >= sizeof *record && record->size <= stream->size - at;
    return is_whole && record->size % WORD == 0 ? record : NULL;
}

const char *record_string(const struct perf_event_header *record, size_t offset)
{
    const char *string = (const char *)record + MIN_OF(offset, record->size);
    return offset < record->size && memchr(string, '\0', record->size - offset) ? string : NULL;
}

uint64_t record_time(const struct perf_event_header *record)
{
    return ((const struct sideband_trailer *)((const char *)record + record->size))[-1].time;
}

/* The string at *offset, which follows its length. */
static const char *feature_string(const struct perf_event_header *record, size_t *offset)
{
    uint32_t length;
    const char *string = record_string(record, *offset + sizeof length);
    if (!string)
        return NULL;
    memcpy(&length, string - sizeof length, sizeof length);
    *offset += sizeof length + length;
    return string;
}

static void take_string(const char *word, const char *prefix, const char **string)
{
    const char *value = after_prefix(word, prefix);
    if (value)
        *string = value;
}

static void take_number(const char *word, const char *prefix, uint64_t *number)
{
    const char *value = after_prefix(word, prefix);
    if (value)
        parse_unsigned(value, number);
}

static void read_command_line(struct stream *stream, const struct perf_event_header *record)
{
    size_t offset = 2 * WORD + sizeof(uint32_t);
    for (const char *word; (word = feature_string(record, &offset));) {
        take_string(word, "run=", &stream->run);
        take_string(word, "program=", &stream->program);
        take_string(word, "boot=", &stream->boot);
        take_number(word, "start=", &stream->started_ns);
        take_number(word, "born=", &stream->born_ns);
        take_number(word, "uid=", &stream->uid);
    }
}

static void read_preamble_record(struct stream *stream, const struct perf_event_header *record)
{
    uint64_t kind = record->size >= 2 * WORD ? *(const uint64_t *)(record + 1) : 0;
    size_t offset = 2 * WORD;
    if (record->type == RECORD_HEADER_ATTR && record->size >= WORD + STORED_ATTR_SIZE) {
        memcpy(&stream->attr, record + 1, MIN_OF(sizeof stream->attr, STORED_ATTR_SIZE));
    } else if (record->type == RECORD_EVENT_UPDATE && kind == EVENT_UPDATE_NAME) {
        const char *event = record_string(record, 3 * WORD);
        if (event)
            stream->event = event;
    } else if (record->type == RECORD_HEADER_FEATURE && kind == FEATURE_CMDLINE) {
        read_command_line(stream, record);
    } else if (record->type == RECORD_HEADER_FEATURE && kind == FEATURE_ARCH) {
        const char *architecture = feature_string(record, &offset);
        if (architecture)
            stream->architecture = architecture;
    }
}

bool stream_start(struct stream *stream, const char *data, size_t size)
{
    *stream = (struct stream){.data = data, .size = size};
    stream->event = stream->architecture = stream->run = stream->program = stream->boot = "";
    if (size < FILE_HEADER_SIZE || memcmp(data, PERF_FILE_MAGIC, WORD) != 0 ||
        ((const uint64_t *)data)[1] != FILE_HEADER_SIZE)
        return false;
    for (const struct perf_event_header *record = stream_next(stream, NULL);
         record && record->type >= RECORD_HEADER_ATTR; record = stream_next(stream, record))
        read_preamble_record(stream, record);
    const uint64_t always = PERF_SAMPLE_IP | SIDEBAND_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN;
    const uint64_t stack = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    uint64_t type = stream->attr.sample_type & ~(uint64_t)PERF_SAMPLE_PERIOD;
    return stream->started_ns && (type == always || type == (always | stack));
}

struct words {
    const uint64_t *at, *end;
};

static const uint64_t *take(struct words *words, uint64_t count)
{
    const uint64_t *start = words->at;
    words->at = start && count <= (uint64_t)(words->end - start) ? start + count : NULL;
    return words->at ? start : NULL;
}

static uint64_t take_one(struct words *words)
{
    const uint64_t *word = take(words, 1);
    return word ? *word : 0;
}

bool stream_sample(const struct stream *stream, const struct perf_event_header *record,
                   struct sample *sample)
{
    const struct perf_event_attr *attr = &stream->attr;
    struct words words = {(const uint64_t *)record + 1,
                          (const uint64_t *)record + record->size / WORD};
    *sample = (struct sample){.ip = take_one(&words)};
    sample->in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    uint64_t task = take_one(&words);
    sample->pid = (uint32_t)task;
    sample->tid = (uint32_t)(task >> 32);
    sample->time = take_one(&words);
    take_one(&words); /* the CPU */
    sample->period =
        attr->sample_type & PERF_SAMPLE_PERIOD ? take_one(&words) : attr->sample_period;
    sample->chain_length = take_one(&words);
    sample->chain = take(&words, sample->chain_length);
    if (!(attr->sample_type & PERF_SAMPLE_REGS_USER))
        return words.at;
    uint64_t abi = take_one(&words);
    sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = take(&words, (uint64_t)__builtin_popcountll(attr->sample_regs_user));
    uint64_t reserved = take_one(&words) / WORD;
    sample->stack = (const char *)take(&words, reserved);
    uint64_t filled = reserved ? take_one(&words) : 0;
    sample->stack_size = MIN_OF(filled, reserved * WORD);
    return words.at;
}
