/* records.h: cuts a CSV file into records and fields, in a buffer of fixed size. A record that
 * turns out to be damaged can be read again from any byte, which is how cut rows are got past. */
#pragma once

#include <csv.h>

#include "sys/base.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    RECORD_MAX = 128 * 1024, /* bytes */
    FIELDS_MAX = 2048,
};

struct dialect {
    char delimiter, line_end;
    bool padded; /* spaces around fields mean nothing */
};

enum record_state {
    RECORD_WHOLE,
    RECORD_UNENDED, /* it has fields, but the file ends before its line does */
    RECORD_BROKEN,  /* its quotes do not match, it holds a NUL, or it passes a limit */
    RECORD_NONE,    /* the end of the file */
};

struct records {
    struct dialect dialect;
    int error;     /* errno of a failed read */
    uint64_t line; /* where the current record starts */
    size_t field_count;
    char *fields[FIELDS_MAX]; /* NUL-terminated copies, which may be changed */
    bool ends_in_quote;

    int fd;
    bool drained;
    uint64_t buffer_offset;
    size_t chunk, at, filled, length, copied;
    uint64_t line_count; /* of the current record */
    char *buffer, *copy;
    struct csv_parser parser;
    bool overflowed;
};

struct records *records_create(void);
void records_destroy(struct records *records);

/* Starts at a byte and line of a file. */
void records_seek(struct records *records, int fd, uint64_t offset, uint64_t line);
uint64_t records_offset(const struct records *records);

/* Splits the record at the current place, and stays there. */
enum record_state records_peek(struct records *records);

/* The bytes from the current place through the end of that line. */
const char *records_line(struct records *records, size_t *length);

void records_skip_record(struct records *records); /* the one last split */
void records_skip_line(struct records *records);
void records_skip_bytes(struct records *records, size_t count); /* within the line */
