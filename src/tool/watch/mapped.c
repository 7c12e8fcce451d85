#include "tool/watch/mapped.h"

#include <stdlib.h>

#include "record/perf_stream.h"
#include "tool/base/message.h"

static struct mapping_record *copy_of(const struct mapping_record *record)
{
    return memcpy(must_resize(NULL, record->header.size, 1), record, record->header.size);
}

static bool covers(const struct mapping_record *outer, const struct mapping_record *inner)
{
    return outer->start <= inner->start &&
           inner->start + inner->length <= outer->start + outer->length;
}

void mapped_add(struct mapped *mapped, const struct mapping_record *record)
{
    size_t kept = 0;
    bool is_anonymous = mapping_is_anonymous(record);
    for (size_t i = 0; i < mapped->count; i++) {
        /* Anonymous memory in a file's place may hold a copy of its code. */
        bool may_be_copied = is_anonymous && !mapping_is_anonymous(mapped->records[i]);
        if (covers(record, mapped->records[i]) && !may_be_copied)
            free(mapped->records[i]);
        else
            mapped->records[kept++] = mapped->records[i];
    }
    mapped->records = must_resize(mapped->records, kept + 1, sizeof *mapped->records);
    mapped->records[kept] = copy_of(record);
    mapped->count = kept + 1;
}

static bool is_known(const struct mapped *mapped, const struct mapping_record *record)
{
    for (size_t i = 0; i < mapped->count; i++) {
        const struct mapping_record *known = mapped->records[i];
        if (covers(known, record) && known->protection == record->protection &&
            strcmp((const char *)(known + 1), (const char *)(record + 1)) == 0)
            return true;
    }
    return false;
}

struct catching_up {
    struct perf_writer writer;
    struct mapped *mapped;
    size_t added;
};

static void add_unknown(struct perf_writer *writer)
{
    struct catching_up *state = (struct catching_up *)writer;
    for (size_t at = 0; at < writer->length;) {
        const struct mapping_record *record = (const void *)(writer->buffer + at);
        at += record->header.size;
        if (!is_known(state->mapped, record)) {
            mapped_add(state->mapped, record);
            state->added++;
        }
    }
    writer->length = 0;
}

size_t mapped_catch_up(struct mapped *mapped, pid_t pid, uint64_t time)
{
    static struct mapping_scan scan;
    static uint64_t buffer[RECORD_SIZE_MAX / sizeof(uint64_t) + 1];
    memset(scan.written, 0, sizeof scan.written);
    struct catching_up state = {
        {(char *)buffer, 0, sizeof buffer, add_unknown, (uint32_t)pid, 0}, mapped, 0};
    perf_put_mappings(&state.writer, &scan, pid, time);
    add_unknown(&state.writer);
    return MIN_OF(state.added, mapped->count);
}

struct mapped mapped_copy(const struct mapped *mapped)
{
    struct mapped copy = {must_alloc(mapped->count, sizeof *copy.records), mapped->count};
    for (size_t i = 0; i < copy.count; i++)
        copy.records[i] = copy_of(mapped->records[i]);
    return copy;
}

void mapped_clear(struct mapped *mapped)
{
    for (size_t i = 0; i < mapped->count; i++)
        free(mapped->records[i]);
    free(mapped->records);
    *mapped = (struct mapped){0};
}

void mapped_put(const struct mapped *mapped, size_t count, struct perf_writer *writer)
{
    for (size_t i = mapped->count - count; i < mapped->count; i++) {
        const struct mapping_record *record = mapped->records[i];
        struct mapping_record own = *record;
        own.pid = own.tid = writer->pid;
        perf_put_record(writer, &own, sizeof own, (const char *)(record + 1), (pid_t)writer->pid,
                        record_time(&record->header));
    }
}
