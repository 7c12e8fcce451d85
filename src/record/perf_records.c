#include "record/perf_records.h"

#include "perf/sampler.h"
#include "sys/file.h"

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

void *perf_writer_extend(struct perf_writer *writer, size_t size)
{
    if (writer->capacity - writer->length < size)
        writer->spill(writer);
    writer->length += size;
    return writer->buffer + writer->length - size;
}

static char *start_record(struct perf_writer *writer, struct perf_event_header header, size_t size)
{
    char *record = memset(perf_writer_extend(writer, size), 0, size);
    header.size = (uint16_t)size;
    return memcpy(record, &header, sizeof header);
}

void perf_put_record(struct perf_writer *writer, const void *record, size_t size,
                     const char *string, pid_t tid, uint64_t time)
{
    const struct perf_event_header *header = record;
    struct sideband_trailer trailer = {.pid = writer->pid, .tid = (uint32_t)tid, .time = time};
    size_t string_size = string ? strlen(string) + 1 : 0, trailer_size = tid ? sizeof trailer : 0;
    size_t body_size = padded(size + string_size);
    char *to =
        start_record(writer, *header, body_size + (tid ? trailer_size + writer->id_size : 0));
    memcpy(to + sizeof *header, header + 1, size - sizeof *header);
    if (string)
        memcpy(to + size, string, string_size);
    memcpy(to + body_size, &trailer, trailer_size);
}

void perf_put_name(struct perf_writer *writer, pid_t tid, const char *name, uint64_t time)
{
    struct name_record record = {{.type = PERF_RECORD_COMM}, writer->pid, (uint32_t)tid};
    perf_put_record(writer, &record, sizeof record, name, tid, time);
}

void perf_put_task(struct perf_writer *writer, uint32_t kind, pid_t tid, uint64_t time)
{
    uint32_t pid = writer->pid;
    struct task_record record = {{.type = kind}, pid, pid, (uint32_t)tid, pid, time};
    perf_put_record(writer, &record, sizeof record, NULL, tid, time);
}

void perf_put_lost(struct perf_writer *writer, pid_t tid, uint64_t count, uint64_t time)
{
    struct lost_record record = {{.type = PERF_RECORD_LOST}, .count = count};
    perf_put_record(writer, &record, sizeof record, NULL, tid, time);
}

void perf_put_round(struct perf_writer *writer)
{
    struct perf_event_header round = {.type = RECORD_FINISHED_ROUND};
    perf_put_record(writer, &round, sizeof round, NULL, 0, 0);
}

void perf_put_gain(struct perf_writer *writer, pid_t tid, const struct count *gain, uint64_t time)
{
    struct read_record record = {
        {.type = PERF_RECORD_READ}, writer->pid,     (uint32_t)tid, gain->value,
        gain->enabled_ns,           gain->running_ns};
    perf_put_record(writer, &record, sizeof record, NULL, tid, time);
}

void perf_store_attr(void *to, const struct perf_event_attr *attr)
{
    struct perf_event_attr stored = *attr;
    stored.size = STORED_ATTR_SIZE;
    stored.read_format &= SAMPLER_READ_FORMAT;
    memset(to, 0, STORED_ATTR_SIZE);
    memcpy(to, &stored, MIN_OF(sizeof stored, STORED_ATTR_SIZE));
}

static void put_event(struct perf_writer *writer, const struct perf_event_attr *attr,
                      const char *name)
{
    /* Two ids, since some versions of perf take the attr to be a word longer than it says. */
    const uint64_t ids[] = {1, 2};
    struct perf_event_header header = {.type = RECORD_HEADER_ATTR};
    char *record = start_record(writer, header, sizeof header + STORED_ATTR_SIZE + sizeof ids);
    perf_store_attr(record + sizeof header, attr);
    memcpy(record + sizeof header + STORED_ATTR_SIZE, ids, sizeof ids);

    struct {
        struct perf_event_header header;
        uint64_t kind, id;
    } update = {{.type = RECORD_EVENT_UPDATE}, EVENT_UPDATE_NAME, ids[1]};
    perf_put_record(writer, &update, sizeof update, name, 0, 0);
}

static char *put_u32(char *to, size_t value)
{
    uint32_t narrow = (uint32_t)value;
    return (char *)memcpy(to, &narrow, sizeof narrow) + sizeof narrow;
}

/* Each string follows its length. Only the command line has several, after their count. */
static void put_feature(struct perf_writer *writer, uint64_t feature, const char *const *strings,
                        size_t count)
{
    struct perf_event_header header = {.type = RECORD_HEADER_FEATURE};
    size_t size = sizeof header + sizeof feature + sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        size += sizeof(uint32_t) + padded(strlen(strings[i]) + 1);
    char *at = start_record(writer, header, padded(size)) + sizeof header;
    at = (char *)memcpy(at, &feature, sizeof feature) + sizeof feature;
    if (feature == FEATURE_CMDLINE)
        at = put_u32(at, count);
    for (size_t i = 0; i < count; i++) {
        size_t string_size = strlen(strings[i]) + 1;
        at = put_u32(at, padded(string_size));
        at = (char *)memcpy(at, strings[i], string_size) + padded(string_size);
    }
}

static void put_identity(struct perf_writer *writer, const struct process_identity *process,
                         struct recording_origin origin)
{
    char run[RUN_ID_SIZE + 8], program[sizeof process->program + 8], start[32], born[32], uid[32],
        boot[48] = "boot=";
    boot_id_read(boot + strlen(boot));
    const char *words[] = {"pcshim",
                           TEXT_PRINT(run, "run=%s", process->run),
                           TEXT_PRINT(program, "program=%s", process->program),
                           TEXT_PRINT(start, "start=%lu", origin.started_ns),
                           boot,
                           TEXT_PRINT(born, "born=%lu", origin.born_ns),
                           TEXT_PRINT(uid, "uid=%lu", origin.uid)};
    put_feature(writer, FEATURE_CMDLINE, words, COUNT_OF(words));
}

void perf_put_stream_header(struct perf_writer *writer, const struct perf_event_attr *attr,
                            const char *event_name, const struct process_identity *process,
                            struct recording_origin origin)
{
    struct {
        char magic[8];
        uint64_t size;
    } header = {.size = sizeof header};
    memcpy(header.magic, PERF_FILE_MAGIC, sizeof header.magic);
    memcpy(perf_writer_extend(writer, sizeof header), &header, sizeof header);
    put_event(writer, attr, event_name);
    const char *host = process->host, *architecture = SAMPLED_ARCHITECTURE;
    put_feature(writer, FEATURE_HOSTNAME, &host, 1);
    put_feature(writer, FEATURE_ARCH, &architecture, 1);
    put_identity(writer, process, origin);
}
