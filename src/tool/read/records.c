#include "tool/read/records.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool/base/message.h"

enum {
    BUFFER_SIZE = 2 * RECORD_MAX,
    FIRST_CHUNK = 4096, /* a look at a header should not read the whole file */
    WORD = sizeof(uint64_t),
};

struct records *records_create(void)
{
    struct records *records = must_alloc(1, sizeof *records);
    records->buffer = must_resize(NULL, BUFFER_SIZE, 1);
    records->copy = must_resize(NULL, RECORD_MAX + 2 * WORD, 1);
    csv_init(&records->parser, CSV_STRICT | CSV_STRICT_FINI);
    return records;
}

void records_destroy(struct records *records)
{
    csv_free(&records->parser);
    free(records->buffer);
    free(records->copy);
    free(records);
}

void records_seek(struct records *records, int fd, uint64_t offset, uint64_t line)
{
    records->fd = fd;
    records->buffer_offset = offset;
    records->line = line;
    records->at = records->filled = 0;
    records->chunk = FIRST_CHUNK;
    records->drained = false;
    records->error = 0;
}

uint64_t records_offset(const struct records *records)
{
    return records->buffer_offset + records->at;
}

static void read_more(struct records *records)
{
    records->filled -= records->at;
    memmove(records->buffer, records->buffer + records->at, records->filled);
    records->buffer_offset += records->at;
    records->at = 0;
    ssize_t got;
    do
        got = pread(records->fd, records->buffer + records->filled,
                    MIN_OF(records->chunk, BUFFER_SIZE - records->filled),
                    (off_t)(records->buffer_offset + records->filled));
    while (got < 0 && errno == EINTR);
    if (got < 0)
        records->error = errno;
    records->drained = got <= 0;
    records->filled += got > 0 ? (size_t)got : 0;
    records->chunk = MIN_OF(4 * records->chunk, RECORD_MAX);
}

/* The number of bytes from the current place through the first line end at or after from. Without
 * one, up to the end of the file or RECORD_MAX. */
static size_t line_extent(struct records *records, size_t from)
{
    for (;; read_more(records)) {
        const char *start = records->buffer + records->at;
        size_t available = MIN_OF(records->filled - records->at, RECORD_MAX);
        const char *end = memchr(start + from, records->dialect.line_end, available - from);
        if (end)
            return (size_t)(end - start) + 1;
        if (records->drained || available == RECORD_MAX)
            return available;
        from = available;
    }
}

const char *records_line(struct records *records, size_t *length)
{
    *length = line_extent(records, 0);
    return records->buffer + records->at;
}

/* Text with no quote is split a word at a time, several times as fast as libcsv goes. */
static bool split_plain(struct records *records, const char *line, size_t length)
{
    const uint64_t ones = UINT64_MAX / 0xff, low_bits = ones * 0x7f;
    const uint64_t delimiters = ones * (unsigned char)records->dialect.delimiter;
    char *copy = memcpy(records->copy + records->copied, line, length);
    memset(copy + length, 0, WORD);
    records->copied += length + 1;
    size_t count = records->field_count;
    if (count == FIELDS_MAX)
        return false;
    records->fields[count++] = copy;
    for (size_t at = 0; at < length; at += WORD) {
        uint64_t word;
        memcpy(&word, copy + at, WORD);
        word = le64toh(word) ^ delimiters;
        if (count + WORD > FIELDS_MAX)
            return false;
        /* The top bit of each byte that is now 0, and so was a delimiter. */
        uint64_t hits = ~(((word & low_bits) + low_bits) | word | low_bits);
        for (; hits; hits &= hits - 1) {
            char *delimiter = copy + at + __builtin_ctzll(hits) / 8;
            *delimiter = '\0';
            records->fields[count++] = delimiter + 1;
        }
    }
    records->field_count = count;
    return true;
}

static void take_field(void *bytes, size_t length, void *context)
{
    struct records *records = context;
    if (records->field_count == FIELDS_MAX) {
        records->overflowed = true;
        return;
    }
    char *field = records->copy + records->copied;
    if (length)
        memcpy(field, bytes, length);
    field[length] = '\0';
    records->fields[records->field_count++] = field;
    records->copied += length + 1;
}

static int no_character(unsigned char character)
{
    (void)character;
    return 0;
}

static bool split_quoted(struct records *records, const char *record, size_t length)
{
    struct csv_parser *parser = &records->parser;
    csv_set_delim(parser, (unsigned char)records->dialect.delimiter);
    csv_set_term_func(parser, no_character); /* it gets one record at a time */
    csv_set_space_func(parser, records->dialect.padded ? NULL : no_character);
    records->overflowed = false;
    if (csv_parse(parser, record, length, take_field, NULL, records) == length &&
        csv_fini(parser, take_field, NULL, records) == 0)
        return !records->overflowed;
    csv_free(parser);
    csv_init(parser, CSV_STRICT | CSV_STRICT_FINI);
    return false;
}

/* libcsv gets the fields from the first quote to the last, which is mostly just the command. */
static bool split(struct records *records, const char *record, size_t length, bool has_quotes)
{
    records->copied = 0;
    if (records->dialect.padded)
        return split_quoted(records, record, length);
    if (!has_quotes)
        return split_plain(records, record, length);
    const char *end = record + length, delimiter = records->dialect.delimiter;
    const char *first = memchr(record, '"', length), *past = memrchr(record, '"', length) + 1;
    if ((first > record && first[-1] != delimiter) || (past < end && *past != delimiter))
        return false;
    if (first > record && !split_plain(records, record, (size_t)(first - 1 - record)))
        return false;
    if (!split_quoted(records, first, (size_t)(past - first)))
        return false;
    return past == end || split_plain(records, past + 1, (size_t)(end - past - 1));
}

static size_t count_quotes(const char *at, const char *end)
{
    size_t count = 0;
    for (; (at = memchr(at, '"', (size_t)(end - at))); at++)
        count++;
    return count;
}

enum record_state records_peek(struct records *records)
{
    size_t length = 0, quotes = 0;
    const char *record;
    records->line_count = records->field_count = 0;
    do {
        size_t extent = line_extent(records, length);
        if (extent == length)
            return length ? RECORD_BROKEN : RECORD_NONE;
        record = records->buffer + records->at;
        quotes += count_quotes(record + length, record + extent);
        length = extent;
        records->line_count++;
    } while (quotes % 2);

    records->length = length;
    bool ended = record[length - 1] == records->dialect.line_end;
    if ((!ended && length == RECORD_MAX) || memchr(record, '\0', length))
        return RECORD_BROKEN;
    while (length && (record[length - 1] == '\n' || record[length - 1] == '\r'))
        length--;
    records->ends_in_quote = length && record[length - 1] == '"';
    if (!split(records, record, length, quotes))
        return RECORD_BROKEN;
    return ended ? RECORD_WHOLE : RECORD_UNENDED;
}

void records_skip_record(struct records *records)
{
    records->at += records->length;
    records->line += records->line_count;
}

void records_skip_line(struct records *records)
{
    size_t length;
    const char *line = records_line(records, &length);
    if (length && line[length - 1] == records->dialect.line_end)
        records->line++;
    records->at += length;
}

void records_skip_bytes(struct records *records, size_t count)
{
    records->at += count;
}
