#include "tool/watch/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/path.h"
#include "sys/file.h"
#include "sys/safe_open.h"
#include "tool/base/message.h"

enum { QUEUE_SIZE = BATCH_SIZE + ROW_MAX };

static enum scope file_scope(enum scope scope)
{
    return scope == SCOPE_UNATTRIBUTED ? SCOPE_THREAD : scope;
}

/* A rank of a job has its own files, even where pcrun is outside the launcher. */
static char *path_of(const struct writer *writer, const struct process_identity *process,
                     const char *ending)
{
    char pattern_storage[PATH_SIZE], path_storage[PATH_SIZE], error_storage[200];
    struct text pattern = TEXT_OVER(pattern_storage), path = TEXT_OVER(path_storage);
    struct text error = TEXT_OVER(error_storage);
    bool is_own = process->placement.launched == writer->process->placement.launched ||
                  !path_make_pattern(&pattern, writer->setting, process, &error);
    path_fill(&path, is_own ? writer->pattern : pattern.data, process);
    return must_format("%.*s%s", (int)(*ending ? path_stem_length(path.data) : path.length),
                       path.data, ending);
}

char *writer_path(const struct writer *writer, const char *ending)
{
    return path_of(writer, writer->process, ending);
}

char *writer_stem_of(const struct writer *writer, const struct process_identity *process)
{
    char *path = path_of(writer, process, "");
    safe_make_parents(path);
    path[path_stem_length(path)] = '\0';
    return path;
}

static int open_file(struct writer *writer, enum scope scope)
{
    static char path_storage[PATH_SIZE], header_storage[HEADER_MAX];
    struct written_file *written = &writer->files[scope];
    struct report_file *file = &written->file;
    if (report_file_is_current(file, written->path))
        return 0;
    kept_fd_close(&file->fd);
    struct text path = TEXT_OVER(path_storage), header = TEXT_OVER(header_storage);
    text_put(&path, written->wanted_path);
    row_write_header(&header, scope, &writer->layout);
    unsigned how = path_varies_by_process(writer->pattern) ? REPORT_IS_ONE_OF_MANY : 0;
    int result = report_file_open(file, &path, &header, REPORT_MAKES_FOLDERS | how);
    if (result < 0)
        return result;
    free(written->path);
    written->path = must_format("%s", path.data);
    if (file->moved_for == EPLANTED)
        complain_unless_quiet("the path for the %s rows is a link that another user may have "
                              "planted, so they go to %s",
                              scope_table[scope].name, path.data);
    if (writer->is_for_any_user)
        fchmod(file->fd.number, 0666);
    return 0;
}

static int write_rows(struct writer *writer, enum scope scope)
{
    struct written_file *written = &writer->files[scope];
    int result = open_file(writer, scope);
    if (result < 0)
        return result;
    return written->file.is_stream
               ? file_write_all(written->file.fd.number, written->queue.data, written->queue.length)
               : report_file_append(&written->file, &written->queue);
}

static void write_queue(struct writer *writer, enum scope scope)
{
    struct written_file *written = &writer->files[scope];
    if (written->queue.length == 0)
        return;
    int result = write_rows(writer, scope);
    if (result == -ESTALE)
        result = write_rows(writer, scope);
    text_cut(&written->queue, 0);
    if (result == 0)
        return;
    if (!written->has_failed)
        complain_unless_quiet("cannot write the %s rows: %s", scope_table[scope].name,
                              error_text(-result));
    written->has_failed = true;
    kept_fd_close(&written->file.fd); /* opening it again will end a cut row */
}

/* One file of each kind is open at a time, since a process's rows mostly come together. */
static void turn_to(struct writer *writer, enum scope scope, const struct process_identity *process)
{
    struct written_file *written = &writer->files[scope];
    if (written->wanted_path && written->process_id == process->id)
        return;
    char *path = path_of(writer, process, scope_table[scope].file_suffix);
    if (written->wanted_path && strcmp(path, written->wanted_path) != 0) {
        write_queue(writer, scope);
        kept_fd_close(&written->file.fd);
    }
    free(written->wanted_path);
    written->wanted_path = path;
    written->process_id = process->id;
}

int writer_open(struct writer *writer, enum scope scope)
{
    turn_to(writer, scope, writer->process);
    return open_file(writer, scope);
}

void writer_add(struct writer *writer, const struct row *row)
{
    enum scope scope = file_scope(row->scope);
    struct text *queue = &writer->files[scope].queue;
    if (!queue->data)
        *queue = text_over(must_resize(NULL, QUEUE_SIZE, 1), QUEUE_SIZE);
    struct row whole = *row;
    whole.process = row->process ? row->process : writer->process;
    turn_to(writer, scope, whole.process);
    row_write(queue, &whole, &writer->layout);
    if (queue->length >= BATCH_SIZE)
        write_queue(writer, scope);
}

void writer_add_interval(struct writer *writer, const struct process_identity *process,
                         const struct thread_identity *thread, const struct timespan *span)
{
    if (!writer->interval_ns)
        return;
    struct row row = row_of_interval(thread, span, writer->interval_ns);
    row.process = process;
    writer_add(writer, &row);
    if (writer->show_interval)
        writer->show_interval(&row);
}

void writer_flush(struct writer *writer)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        write_queue(writer, scope);
}
