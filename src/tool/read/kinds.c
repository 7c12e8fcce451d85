#include "tool/read/kinds.h"

#include <ctype.h>
#include <string.h>

#include "format/file_name.h"
#include "record/perf_stream.h"

#define OWN_RECORDING ". Record with: pcrun --sample 999hz -o out/ -- PROGRAM"
#define FROM_PERF "perf recorded it, and only perf can read it" OWN_RECORDING

enum { SEEKABLE_HEADER_SIZE = 104 };

static bool starts_with(const char *start, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0;
}

static const char *kind_of_recording(const char *path, const char *start, size_t size)
{
    struct stream stream;
    struct file_role role;
    if (size < 2 * sizeof(uint64_t) || stream_start(&stream, start, size))
        return NULL;
    if (((const uint64_t *)start)[1] != SEEKABLE_HEADER_SIZE)
        return stream.is_perfs ? FROM_PERF : NULL;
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
    return is_folded(start, size)
               ? "it holds folded stacks, which pcshim writes but does not read. "
                 "Name the report or the NAME.PID.perf that they came from"
               : NULL;
}
