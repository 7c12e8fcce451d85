#include "tool/read/kinds.h"

#include <ctype.h>
#include <string.h>

#include "format/file_name.h"
#include "format/path.h"
#include "record/perf_stream.h"

#define OWN_RECORDING ". Record with: pcrun --sample 999hz -o out/ -- PROGRAM"
#define FROM_PERF "perf recorded it, and only perf can read it" OWN_RECORDING

enum { STREAM_HEADER_SIZE = 16, SEEKABLE_HEADER_SIZE = 104 };

static bool starts_with(const char *start, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0;
}

/* In the streaming format. perf does not align these records, so stream_next would stop at them. */
static bool tells_version_of_perf(const char *start, size_t size)
{
    struct {
        struct perf_event_header header;
        uint64_t feature;
    } record;
    for (size_t at = STREAM_HEADER_SIZE; at + sizeof record <= size; at += record.header.size) {
        memcpy(&record, start + at, sizeof record);
        if (record.header.type < RECORD_HEADER_ATTR || record.header.size == 0)
            return false;
        if (record.header.type == RECORD_HEADER_FEATURE && record.feature == FEATURE_VERSION)
            return true;
    }
    return false;
}

static const char *kind_of_recording(const char *path, const char *start, size_t size)
{
    struct stream stream;
    struct file_role role;
    if (size < STREAM_HEADER_SIZE || stream_start(&stream, start, size))
        return NULL;
    if (((const uint64_t *)start)[1] != SEEKABLE_HEADER_SIZE)
        return tells_version_of_perf(start, size) ? FROM_PERF : NULL;
    return file_name_read(base_name(path), &role) && role.kind == FILE_TRACE
               ? "it is a hardware trace, and holds no samples. 'perf script --call-trace' reads it"
               : FROM_PERF;
}

/* Its first line is like "main;work 12". */
static bool is_folded(const char *start, size_t size)
{
    const char *newline = memchr(start, '\n', size), *end = newline ? newline : start + size;
    if (end > start && end[-1] == '\r')
        end--;
    const char *number = end;
    while (number > start && isdigit((unsigned char)number[-1]))
        number--;
    size_t length = (size_t)(number - start);
    return number < end && length > 1 && number[-1] == ' ' && !memchr(start, '\0', length) &&
           memchr(start, ';', length);
}

const char *kind_other_than_ours(const char *path, const char *start, size_t size)
{
    static const char *const magics[][2] = {
        {"PERFFILE", FROM_PERF},
        {"2ELIFREP", FROM_PERF}, /* on a machine of the other byte order */
        {"DTiJ", "it is a JIT's dump of its code, and holds no samples" OWN_RECORDING},
        {"\177ELF", "it is a program, and holds no samples" OWN_RECORDING},
        {"<svg", "it is a picture, and holds no samples. Open it in a browser"},
    };
    size = MIN_OF(size, (size_t)KIND_START_SIZE);
    if (starts_with(start, size, PERF_FILE_MAGIC))
        return kind_of_recording(path, start, size);
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (starts_with(start, size, magics[i][0]))
            return magics[i][1];
    if (is_folded(start, size))
        return "it holds folded stacks, which pcshim writes but does not read. Name the report or "
               "the NAME.PID.perf that they came from";
    /* With any other name, text may be a report. */
    bool is_text = size > STREAM_HEADER_SIZE && !memchr(start, '\0', size);
    return is_text && strcmp(path + path_extension_start(path), SAMPLES_ENDING) == 0
               ? "it is text, such as 'perf script' prints, and no recording" OWN_RECORDING
               : NULL;
}
