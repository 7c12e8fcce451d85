#include "format/path.h"

#include <string.h>

#include "sys/env.h"
#include "sys/syscall.h"

/* A value stays within one file name: it cannot add a folder, climb out of one, or be a mark. */
static void put_as_name(struct text *path, const char *value)
{
    bool dots = strcmp(value, "..") == 0 || strcmp(value, ".") == 0;
    for (; *value; value++)
        text_put_char(path, dots || *value == '/' || (unsigned char)*value < ' ' ? '_' : *value);
}

static void put_unmarked(struct text *path, const char *value, size_t length)
{
    for (size_t at = 0; at < length; at++)
        text_put_char(path, (unsigned char)value[at] < MARK_LIMIT ? '_' : value[at]);
}

/* at points to the q of %q{NAME}. Returns where it ends, or NULL. */
static const char *put_variable(struct text *pattern, const char *at, struct text *error)
{
    char storage[128];
    struct text name = TEXT_OVER(storage);
    at++;
    bool opened = scan_char(&at, '{');
    for (; opened && *at && *at != '}'; at++)
        text_put_char(&name, *at);
    if (!opened || *at != '}' || name.length == 0 || name.overflowed) {
        text_put(error, "%q needs a variable's name in braces, as in %q{USER}");
        return NULL;
    }
    const char *value = env_get(name.data);
    if (!value) {
        text_format(error, "the variable %s in the path is not set", name.data);
        return NULL;
    }
    put_unmarked(pattern, value, strlen(value));
    return at;
}

static char mark_of(char letter)
{
    switch (letter) {
    case 'p':
        return MARK_PID;
    case 'e':
        return MARK_PROGRAM;
    case 'h':
        return MARK_HOST;
    case 'r':
        return MARK_RANK;
    default:
        return 0;
    }
}

static bool expand(struct text *pattern, const char *setting, const char *run, struct text *error)
{
    for (const char *at = setting; *at; at++) {
        if (*at != '%' || *++at == '%') {
            put_unmarked(pattern, at, 1);
        } else if (mark_of(*at)) {
            text_put_char(pattern, mark_of(*at));
        } else if (*at == 'j') {
            put_as_name(pattern, run);
        } else if (*at == 'q') {
            at = put_variable(pattern, at, error);
            if (!at)
                return false;
        } else {
            text_format(error, "unknown '%%%.*s' in the path; there are %s", 1, at,
                        "%p, %h, %r, %j, %e, %q{VAR} and %%");
            return false;
        }
    }
    return true;
}

static bool has_mark(const char *pattern, enum path_mark mark)
{
    return strchr(pattern, (int)mark) != NULL;
}

size_t path_extension_start(const char *path)
{
    const char *name = base_name(path), *end = name + strlen(name);
    for (const char *at = end; at > name; at--)
        if (*at == '.')
            return (size_t)(at - path);
    return (size_t)(end - path);
}

static void insert_rank(struct text *pattern)
{
    static const char rank[] = {'.', 'r', MARK_RANK};
    size_t at = path_extension_start(pattern->data), tail = pattern->length - at;
    text_put_bytes(pattern, rank, sizeof rank);
    if (pattern->overflowed)
        return;
    memmove(pattern->data + at + sizeof rank, pattern->data + at, tail);
    memcpy(pattern->data + at, rank, sizeof rank);
}

static bool put_current_folder(struct text *pattern, struct text *error)
{
    long size = sys_call(SYS_getcwd, pattern->data, pattern->capacity);
    if (size < 0 || pattern->data[0] != '/') {
        text_format(error, "the current folder cannot be used: %s",
                    error_text(size < 0 ? (int)-size : ENOENT));
        return false;
    }
    pattern->length = (size_t)size - 1;
    if (pattern->length > 1)
        text_put_char(pattern, '/');
    return true;
}

bool path_make_pattern(struct text *pattern, const char *setting,
                       const struct process_identity *process, struct text *error)
{
    if (!expand(pattern, setting, process->run, error))
        return false;
    if (pattern->data[0] != '/') { /* known only now: a variable may supply the slash */
        text_cut(pattern, 0);
        if (!put_current_folder(pattern, error) || !expand(pattern, setting, process->run, error))
            return false;
    }
    if (pattern->data[pattern->length - 1] == '/')
        text_format(pattern, "pcshim.%c.csv", MARK_PROCESS_ID);
    bool is_device =
        after_prefix(pattern->data, "/dev/") && !after_prefix(pattern->data, "/dev/shm/");
    if (process->placement.launched && !has_mark(pattern->data, MARK_RANK) && !is_device)
        insert_rank(pattern);
    if (pattern->overflowed)
        text_format(error, "the path is longer than %d bytes", PATH_SIZE - 1);
    return !pattern->overflowed;
}

void path_fill(struct text *path, const char *pattern, const struct process_identity *process)
{
    for (; *pattern; pattern++) {
        if (*pattern == MARK_PID)
            text_put_unsigned(path, (uint64_t)process->pid);
        else if (*pattern == MARK_PROCESS_ID)
            identity_put_process_id(path, process);
        else if (*pattern == MARK_PROGRAM)
            put_as_name(path, process->program);
        else if (*pattern == MARK_HOST)
            put_as_name(path, process->host);
        else if (*pattern == MARK_RANK)
            text_put_unsigned(path, process->placement.rank);
        else
            text_put_char(path, *pattern);
    }
}

bool path_varies_by_process(const char *pattern)
{
    return has_mark(pattern, MARK_PID) || has_mark(pattern, MARK_PROCESS_ID) ||
           has_mark(pattern, MARK_PROGRAM);
}

size_t path_stem_length(const char *path)
{
    size_t start = path_extension_start(path);
    return word_is(path + start, strlen(path + start), ".csv") ? start : strlen(path);
}

bool path_names_descriptor(const char *path)
{
    return after_prefix(path, "/dev/std") || after_prefix(path, "/dev/fd/") ||
           after_prefix(path, "/proc/self/fd/");
}
