#include "shim/core/output.h"

#include <string.h>
#include <unistd.h>

#include "format/path.h"
#include "format/report_file.h"
#include "record/perf_file.h"
#include "shim/core/departure.h"
#include "shim/core/log.h"
#include "shim/core/streams.h"
#include "sys/syscall.h"

enum { QUEUE_SIZE = BATCH_SIZE + ROW_MAX };

struct output {
    struct report_file file;
    struct text queue;
    char *path;
    int untold_error; /* stderr had stalled when it came */
    bool wanted, complained, stream_has_header, may_end_in_cut_row;
};

static struct output outputs[SCOPE_COUNT];
static const char *pattern; /* NULL: the report goes to stderr, or nowhere */
static const char *fallback_stem = "pcshim";
static bool to_stderr;
static uint64_t stale_after_ns;
LARGE_STATIC char main_queue[QUEUE_SIZE];
LARGE_STATIC char spare_storage[PATH_SIZE + HEADER_MAX];

/* Scratch space for a path and a header. The main queue serves while it is empty, which touches one
 * page fewer. */
static struct text scratch(size_t capacity)
{
    return text_over(outputs->queue.length ? spare_storage : main_queue, capacity);
}

/* For a header, after a path in the scratch space. */
static struct text scratch_after(const struct text *path)
{
    enum { ROOM_TO_GROW = sizeof ".99.csv" };
    return text_over(path->data + MIN_OF(path->length + ROOM_TO_GROW, PATH_SIZE), HEADER_MAX);
}

static struct output *output_of(enum scope scope)
{
    return &outputs[scope == SCOPE_UNATTRIBUTED ? SCOPE_THREAD : scope];
}

static struct text header_of(const struct output *output, const struct text *path)
{
    struct text header = path ? scratch_after(path) : scratch(HEADER_MAX);
    row_write_header(&header, (enum scope)(output - outputs), &shim.layout);
    return header;
}

/* A daemon that outlives pcrun finds its folder gone, and nobody waits for what it writes. */
static bool is_expected(int error)
{
    return shim.settings.temporary && error == -ENOENT;
}

static void complain_once(struct output *output, const char *path, int error)
{
    bool same_cause = output != outputs && outputs->complained;
    if (is_expected(error) || same_cause)
        output->complained = true;
    if (!output->complained)
        output->complained =
            log_warn("cannot write %s: %s. The program goes on, but its rows are lost", path,
                     error == -EAGAIN ? "its reader has stalled" : error_text(-error));
    output->untold_error = output->complained ? 0 : error;
}

/* On failure the file that was open, if any, stays in use. */
static int open_path(struct output *output, struct text *path, bool make_folders)
{
    struct report_file file;
    struct text header = header_of(output, path);
    unsigned how = (make_folders ? REPORT_MAKES_FOLDERS : 0) |
                   (path_varies_by_process(pattern) ? REPORT_IS_ONE_OF_MANY : 0);
    int result = report_file_open(&file, path, &header, how);
    if (result == 0) {
        kept_fd_close(&output->file.fd);
        output->file = file;
        output->stream_has_header = false;
        if (file.moved_for == EPLANTED)
            log_warn("the report's path is a link that another user may have planted, so the "
                     "report goes to %s",
                     path->data);
        else if (file.moved_for && file.wrote_header)
            log_warn("the report's path holds other columns, so this one goes to %s", path->data);
    }
    if (!output->path || (result == 0 && strcmp(output->path, path->data) != 0))
        output->path = arena_copy_string(&shim.arena, path->data);
    return result;
}

static void put_stem(struct text *path)
{
    if (outputs->path && !outputs->file.is_stream)
        text_put_bytes(path, outputs->path, path_stem_length(outputs->path));
    else
        path_fill(path, fallback_stem, &shim.process);
}

static void open_own_file(struct output *output, bool make_folders)
{
    struct text path = scratch(PATH_SIZE);
    if (output == outputs) {
        path_fill(&path, pattern, &shim.process);
    } else {
        put_stem(&path);
        text_put(&path, scope_table[output - outputs].file_suffix);
    }
    int result = open_path(output, &path, make_folders && !shim.settings.temporary);
    if (result < 0 && !output->file.fd.identity)
        complain_once(output, path.data, result);
}

/* Programs such as ls close stderr before the last flush, so the report keeps a copy of it. */
static void keep_stderr(struct output *output)
{
    int copy = (int)sys_call(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    kept_fd_adopt(&output->file.fd, copy, KEPT_FILE);
    output->file.is_stream = output->file.wrote_header = true;
}

static bool shares_main_stream(const struct output *output)
{
    return output != outputs && (to_stderr || outputs->file.is_stream);
}

void output_open(enum scope scope)
{
    struct output *output = output_of(scope);
    if (output->wanted)
        return;
    output->wanted = true;
    char *storage = output == outputs ? main_queue : arena_alloc(&shim.arena, QUEUE_SIZE);
    if (!storage) {
        complain_once(output, "the report", -ENOMEM);
        return;
    }
    output->queue = text_over(storage, QUEUE_SIZE);
    if (pattern && !shares_main_stream(output))
        open_own_file(output, output == outputs);
}

static const char *make_pattern(const char *setting, struct text *error)
{
    struct text text = scratch(PATH_SIZE);
    return path_make_pattern(&text, setting, &shim.process, error)
               ? arena_copy_string(&shim.arena, text.data)
               : NULL;
}

void output_start(void)
{
    char storage[200];
    struct text error = TEXT_OVER(storage);
    const char *setting = shim.settings.output ? shim.settings.output : DEFAULT_OUTPUT;
    to_stderr = strcmp(setting, OUTPUT_TO_STDERR) == 0;
    if (to_stderr)
        keep_stderr(outputs);
    else
        pattern = make_pattern(setting, &error);
    if (!to_stderr && !pattern) {
        char ignored[2];
        struct text second_error = TEXT_OVER(ignored);
        pattern = make_pattern(DEFAULT_OUTPUT, &second_error);
        log_warn("PCSHIM_OUTPUT: %s. %s", error.data,
                 pattern ? "The report goes to pcshim.PID.csv" : "There will be no report");
    }
    output_open(SCOPE_THREAD);
    if (outputs->file.is_stream || !outputs->path) {
        const char *stem = make_pattern("pcshim", &error);
        if (stem)
            fallback_stem = stem;
    }
}

/* Whether each pid gets its own folder, which a forked child then has to make. Any other folder was
 * there once: if it is missing, the host has removed it or changed its root. */
static bool folder_is_own(void)
{
    return memchr(pattern, MARK_PID, (size_t)(base_name(pattern) - pattern)) != NULL;
}

void output_forked(void)
{
    stale_after_ns = 0;
    if (to_stderr) /* a daemon must not hold the pipe open behind its own back */
        kept_fd_close(&outputs->file.fd);
    for (struct output *output = outputs; output < outputs + SCOPE_COUNT; output++) {
        if (output->queue.data && output->queue.length)
            text_cut(&output->queue, 0);
        output->file.wrote_header = false;
        /* A child that may not make its own file still has the parent's to append to. */
        if (output->queue.data && pattern && path_varies_by_process(pattern) &&
            !shares_main_stream(output))
            open_own_file(output, folder_is_own());
    }
}

bool output_is_first(void)
{
    return outputs->file.wrote_header || outputs->file.is_stream;
}

static void warn_of_recording(const char *path, int error)
{
    if (!is_expected(-error))
        log_warn("cannot write %s: %s. " RECORDING_ENDS, path, error_text(error));
}

bool output_create_recording(struct perf_file *file, const char *ending)
{
    struct text path = TEXT_OVER(file->path);
    put_stem(&path);
    file->arena = &shim.arena;
    file->complain = warn_of_recording;
    perf_file_start(file, shim.process.pid);
    return perf_file_create(file, shim.process.pid, ending);
}

/* The descriptor to write to now, or -errno. */
static int usable_descriptor(struct output *output)
{
    if (report_file_is_current(&output->file, output->path))
        return output->file.fd.number;
    if (to_stderr)
        return log_stderr_unchanged() ? STDERR_FILENO : -EBADF;
    if (!output->path)
        return -ENOENT;
    struct text path = scratch(PATH_SIZE);
    text_put(&path, output->path);
    int result = open_path(output, &path, false); /* a folder that the host removed stays so */
    if (result == 0)
        return output->file.fd.number;
    /* A daemon that has dropped its rights still has the file that was renamed or emptied. */
    struct text header = header_of(output, NULL);
    return report_file_resume(&output->file, &header) == 0 ? output->file.fd.number : result;
}

/* stderr may be a log file. */
static int check_room_of_stream(struct output *carrier, int fd, size_t more)
{
    struct stat status;
    if (sys_fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    carrier->file.growing.size = (uint64_t)status.st_size;
    return growing_check_room(&carrier->file.growing, fd, more);
}

/* Kinds of rows can share a stream, so each change of kind brings its header. */
static int write_to_stream(struct output *output, struct output *carrier, int fd)
{
    int result = check_room_of_stream(carrier, fd, output->queue.length);
    if (result < 0)
        return result;
    if (carrier->may_end_in_cut_row)
        result = stream_write(fd, "\n", 1);
    if (result == 0 && !output->stream_has_header) {
        struct text header = header_of(output, NULL);
        result = stream_write(fd, header.data, header.length);
        for (struct output *other = outputs; other < outputs + SCOPE_COUNT; other++)
            other->stream_has_header = other == output && result == 0;
    }
    if (result == 0)
        result = stream_write(fd, output->queue.data, output->queue.length);
    carrier->may_end_in_cut_row = result < 0;
    return result;
}

static int write_rows(struct output *output, struct output *carrier)
{
    int fd = usable_descriptor(carrier);
    if (fd < 0)
        return fd;
    return carrier->file.is_stream ? write_to_stream(output, carrier, fd)
                                   : report_file_append(&carrier->file, &output->queue);
}

static void write_queue(struct output *output)
{
    if (output->queue.length == 0)
        return;
    struct output *carrier = shares_main_stream(output) ? outputs : output;
    int result = write_rows(output, carrier);
    if (result == -ESTALE)
        result = write_rows(output, carrier);
    if (result < 0 || carrier->untold_error)
        complain_once(carrier, carrier->path ? carrier->path : "the report",
                      result < 0 ? result : carrier->untold_error);
    if (result < 0 && result != -EAGAIN && result != -ERESERVED)
        kept_fd_close(&carrier->file.fd); /* opening it again will end the cut row */
    text_cut(&output->queue, 0);
}

void output_add(const struct row *row)
{
    struct output *output = output_of(row->scope);
    output_open(row->scope);
    if (!output->queue.data)
        return;
    struct row whole = *row;
    whole.process = &shim.process;
    size_t length_before = output->queue.length;
    row_write(&output->queue, &whole, &shim.layout);
    if (output->queue.overflowed)
        text_cut(&output->queue, length_before);
    /* A pipe keeps only short writes whole. */
    if (output->queue.length >= BATCH_SIZE || outputs->file.is_stream)
        write_queue(output);
}

void output_add_interval(const struct thread_identity *thread, const struct timespan *span)
{
    struct row row = row_of_interval(thread, span, shim.settings.interval_ns);
    output_add(&row);
}

void output_write(void)
{
    for (struct output *output = outputs; output < outputs + SCOPE_COUNT; output++)
        write_queue(output);
    stale_after_ns = 0;
}

void output_write_if_stale(uint64_t now_ns)
{
    /* The first row after a quiet second goes out at once: nothing may come to push it out. */
    if (now_ns < stale_after_ns || departure_is_tried())
        return;
    output_write();
    stale_after_ns = now_ns + NS_PER_S;
}

void output_close(void)
{
    for (struct output *output = outputs; output < outputs + SCOPE_COUNT; output++)
        kept_fd_close(&output->file.fd);
}
