#include "tool/read/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tool/base/message.h"

enum {
    TITLE_LINES_MAX = 50,
    ROWS_TO_LEARN_FROM = 64,
    WARNINGS_SHOWN = 10,
    ROWS_BETWEEN_UPDATES = 1024,
};

struct reader *reader_create(const struct load_request *request)
{
    struct reader *reader = must_alloc(1, sizeof *reader);
    reader->request = request;
    reader->records = records_create();
    reader->row.counts = must_resize(NULL, AMOUNTS_MAX, sizeof *reader->row.counts);
    amounts_init(&reader->amounts);
    return reader;
}

void reader_destroy(struct reader *reader)
{
    header_clear(&reader->header);
    copies_release(&reader->copies);
    amounts_free(&reader->amounts);
    records_destroy(reader->records);
    free(reader->row.counts);
    free(reader);
}

enum severity { WARNING, ERROR };

/* Line 0 is the file as a whole. Returns whether reading may go on. */
__attribute__((format(printf, 4, 5))) static bool say(struct reader *reader, enum severity severity,
                                                      uint64_t line, const char *format, ...)
{
    if (reader->request->quiet ||
        (severity == WARNING && (reader->file->read_before || ++reader->warnings > WARNINGS_SHOWN)))
        return severity == WARNING;
    char message[512], place[24] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (line)
        snprintf(place, sizeof place, ":%" PRIu64, line);
    progress_clear(&reader->progress);
    complain("%s%s: %s%s", reader->file->path, place, severity == WARNING ? "warning: " : "",
             message);
    return severity == WARNING;
}

void reader_end_pass(struct reader *reader)
{
    progress_clear(&reader->progress);
    if (reader->warnings > WARNINGS_SHOWN)
        complain("warning: %" PRIu64 " more warnings like these are not shown",
                 reader->warnings - WARNINGS_SHOWN);
    reader->warnings = 0;
}

/* Tries each dialect on the current line. */
static bool line_is_header(struct reader *reader)
{
    struct records *records = reader->records;
    size_t length;
    const char *line = records_line(records, &length);
    size_t mark_length = strlen(BYTE_ORDER_MARK);
    if (length >= mark_length && memcmp(line, BYTE_ORDER_MARK, mark_length) == 0) {
        records_skip_bytes(records, mark_length);
        reader->resaved = true;
    }
    struct dialect before = records->dialect;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        line = records_line(records, &length);
        if (!memchr(line, *delimiter, length))
            continue;
        records->dialect.delimiter = *delimiter;
        records->dialect.padded =
            *delimiter != '\t' && (memmem(line, length, (char[]){*delimiter, ' '}, 2) ||
                                   memmem(line, length, (char[]){' ', *delimiter}, 2));
        bool marked = *delimiter != ',' || *line == '"' || memchr(line, '\r', length);
        if (records_peek(records) <= RECORD_UNENDED && header_is_header(records)) {
            reader->resaved |= marked || records->dialect.padded;
            return true;
        }
    }
    records->dialect = before;
    return false;
}

static bool find_header(struct reader *reader, int fd)
{
    struct records *records = reader->records;
    records_seek(records, fd, 0, 1);
    records->dialect = (struct dialect){.delimiter = ',', .line_end = '\n'};
    reader->resaved = reader->has_rows = reader->warned_of_start = reader->warned_of_copy = false;
    size_t length;
    const char *line = records_line(records, &length), *carriage = memchr(line, '\r', length);
    if (carriage && carriage + 1 < line + length && carriage[1] != '\n' && carriage[1] != '\r')
        records->dialect.line_end = '\r';
    for (int tries = 0; tries < TITLE_LINES_MAX; tries++) {
        if (line_is_header(reader))
            return true;
        records_skip_line(records);
        reader->resaved = true;
    }
    return false;
}

/* A column of an unknown name is an event unless its first cells say otherwise. */
static void learn_from_first_rows(struct reader *reader)
{
    struct records *records = reader->records;
    bool needed = false;
    for (size_t field = 0; field < reader->header.field_count; field++)
        needed |= reader->header.slots[field].undecided;
    uint64_t offset = records_offset(records), line = records->line;
    for (int rows = 0; needed && rows < ROWS_TO_LEARN_FROM; rows++) {
        if (records_peek(records) > RECORD_UNENDED || header_is_header(records))
            break;
        if (header_scope(&reader->header, records) != SCOPE_COUNT)
            header_learn(&reader->header, records);
        records_skip_record(records);
    }
    if (needed)
        records_seek(records, records->fd, offset, line);
}

static bool take_header(struct reader *reader)
{
    struct header *header = &reader->header;
    uint64_t line = reader->records->line;
    header_read(header, reader->records, reader->request->is_derived);
    records_skip_record(reader->records);
    if (header->repeated_name)
        return say(reader, ERROR, line, "two columns are named '%s'; remove or rename one",
                   header->repeated_name);
    learn_from_first_rows(reader);
    if (!header_bind(header, &reader->amounts))
        return say(reader, ERROR, line,
                   "these files have more than %d different columns; merge fewer at a time",
                   AMOUNTS_MAX);
    if (header->ambiguous_names && reader->file->scopes) /* not while it is being inspected */
        say(reader, WARNING, line,
            "left out %s, where a cell such as 1.250 may hold thousands or decimals. "
            "If those are counts, save them as plain whole numbers",
            header->ambiguous_names);
    header_prepare_row(&reader->row, &reader->amounts);
    reader->file->scopes |= header->scopes;
    reader->resaved |= header->resaved;
    return true;
}

static bool check_read_error(struct reader *reader, int error)
{
    return !error ||
           say(reader, ERROR, 0, "cannot read it: %s", contents_error_text(reader->file, error));
}

bool reader_inspect(struct reader *reader, struct found_file *file)
{
    reader->file = file;
    bool lenient = reader->request->files.pattern; /* pcrun's table must come, whatever else does */
    int fd = contents_open(file);
    if (fd < 0)
        return lenient || check_read_error(reader, -fd);
    bool fine = true;
    if (find_header(reader, fd))
        fine = take_header(reader);
    else if (!lenient && reader->records->error)
        fine = check_read_error(reader, reader->records->error);
    else if (!lenient && file->size)
        fine = say(reader, file->named ? ERROR : WARNING, 0,
                   "not a pcshim report: no header with the columns scope and wall_ns in its "
                   "first %d lines",
                   TITLE_LINES_MAX);
    contents_close(file, fd);
    return fine;
}

static bool record_is_blank(const struct records *records)
{
    for (size_t field = 0; field < records->field_count; field++)
        if (records->fields[field][strspn(records->fields[field], " \t\x1a")])
            return false;
    return true;
}

/* The offset in a line of the next place where a row could start, or its length. */
static size_t next_row_start(const char *line, size_t length, char delimiter)
{
    for (const char *end = line; (end = memchr(end, delimiter, length - (size_t)(end - line)));
         end++) {
        for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
            size_t size = strlen(scope_table[scope].name);
            if ((size_t)(end - line) > size &&
                memcmp(end - size, scope_table[scope].name, size) == 0)
                return (size_t)(end - line) - size;
        }
    }
    return length;
}

/* Another process may have appended its row right where this one was cut. Moves to that row, or
 * else to the next line. */
static bool find_appended_row(struct reader *reader)
{
    struct records *records = reader->records;
    while (reader->header.scope_field == 0) {
        size_t length;
        const char *line = records_line(records, &length);
        size_t start = next_row_start(line, length, records->dialect.delimiter);
        if (start == length)
            break;
        records_skip_bytes(records, start);
        if (records_peek(records) == RECORD_WHOLE &&
            records->field_count == reader->header.field_count &&
            header_fill_row(&reader->header, records, &reader->row).state == VALUE_OK)
            return true;
    }
    records_skip_line(records);
    return false;
}

static void skip_damage(struct reader *reader, enum record_state state)
{
    struct records *records = reader->records;
    uint64_t line = records->line;
    size_t found = records->field_count, expected = reader->header.field_count;
    char scope[40];
    snprintf(scope, sizeof scope, "%s",
             found == expected ? records->fields[reader->header.scope_field] : "");
    if (find_appended_row(reader) || state == RECORD_UNENDED || state == RECORD_BROKEN)
        say(reader, WARNING, line, "skipped a row that was cut short");
    else if (found != expected)
        say(reader, WARNING, line, "skipped a %s row: it has %zu cells, and the header has %zu",
            found < expected ? "cut" : "damaged", found, expected);
    else
        say(reader, WARNING, line, "skipped a row whose scope is '%s'", scope);
}

static bool refuse_cell(struct reader *reader, struct cell_fault fault)
{
    static const char *const causes[] = {
        [VALUE_DIGITS_LOST] = "whose last digits were lost in a spreadsheet. Use the original "
                              "file, or format the column as whole numbers before saving",
        [VALUE_AMBIGUOUS] = "which may hold thousands or decimals. Save the column as "
                            "plain whole numbers",
        [VALUE_NOT_A_COUNT] = "where a whole number from 0 to 2^64-1 belongs",
        [VALUE_NOT_A_NUMBER] = "which is not a number",
    };
    return say(reader, ERROR, reader->records->line, "column %s holds '%.40s', %s",
               reader->header.slots[fault.field].name, reader->records->fields[fault.field],
               causes[fault.state]);
}

static void warn_if_copy(struct reader *reader)
{
    if (reader->file->read_before || reader->warned_of_copy)
        return;
    const char *original =
        copies_check(&reader->copies, &reader->row, reader->file->path, !reader->has_rows);
    reader->has_rows = true;
    reader->warned_of_copy = original != NULL;
    if (original)
        say(reader, WARNING, reader->records->line,
            "this row is also in %s, and counts twice. If one file is a copy, leave it out",
            original);
}

static bool take_row(struct reader *reader, row_visitor *visit, void *context)
{
    struct records *records = reader->records;
    struct cell_fault fault = header_fill_row(&reader->header, records, &reader->row);
    if (fault.state != VALUE_OK)
        return refuse_cell(reader, fault);
    if (fault.bad_start && !reader->warned_of_start) {
        const struct load_request *request = reader->request;
        bool needed = request->from || request->to || run_is_latest(request->run);
        if (!say(reader, needed ? ERROR : WARNING, records->line,
                 "column start holds '%.40s', which is not a time like 2026-01-31T09:15:02.123456Z",
                 fault.bad_start))
            return false;
        reader->warned_of_start = true;
    }
    warn_if_copy(reader);
    visit(&reader->row, context);
    records_skip_record(records);
    return true;
}

static bool read_rows(struct reader *reader, row_visitor *visit, void *context)
{
    struct records *records = reader->records;
    bool fine = true;
    reader->has_enough = false;
    for (uint64_t count = 0; fine && !reader->has_enough; count++) {
        enum record_state state = records_peek(records);
        if (state == RECORD_NONE)
            break;
        if (count % ROWS_BETWEEN_UPDATES == 0)
            progress_update(&reader->progress, reader->bytes_done + records_offset(records));
        bool split = state != RECORD_BROKEN;
        reader->row.scope = split ? header_scope(&reader->header, records) : SCOPE_COUNT;
        if (reader->row.scope == SCOPE_COUNT) {
            if (split && record_is_blank(records))
                records_skip_record(records);
            else if (line_is_header(reader))
                fine = take_header(reader);
            else
                skip_damage(reader, records_peek(records));
        } else if (state == RECORD_WHOLE || reader->resaved || records->ends_in_quote ||
                   reader->file->is_whole) {
            fine = take_row(reader, visit, context);
        } else {
            /* The shim ends every row, so its last number may have lost digits. */
            say(reader, WARNING, records->line,
                "skipped the last row: it has no line end, so it may have been cut short. If it "
                "is whole, add one");
            records_skip_record(records);
        }
    }
    return fine;
}

bool reader_read(struct reader *reader, struct found_file *file, row_visitor *visit, void *context)
{
    reader->file = file;
    int fd = contents_open(file);
    if (fd < 0)
        return check_read_error(reader, -fd);
    bool fine =
        !find_header(reader, fd) || (take_header(reader) && read_rows(reader, visit, context));
    fine = fine && check_read_error(reader, reader->records->error);
    contents_close(file, fd);
    file->read_before = true;
    reader->bytes_done += file->size;
    return fine;
}
