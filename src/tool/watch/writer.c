#include "tool/watch/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "format/path.h"
#include "sys/file.h"
#include "tool/base/message.h"

enum { QUEUE_SIZE = BATCH_SIZE + ROW_MAX };

static enum scope file_scope(enum scope scope)
{
    return scope == SCOPE_UNATTRIBUTED ? SCOPE_THREAD : scope;
}

static void put_path(struct text *path, const struct writer *writer, const char *ending)
{
    path_fill(path, writer->pattern, writer->process);
    if (*ending)
        text_cut(path, path_stem_length(path->data));
    text_put(path, ending);
}

char *writer_path(const struct writer *writer, const char *ending)
{
    struct text path = text_over(must_resize(NULL, PATH_SIZE, 1), PATH_SIZE);
    put_path(&path, writer, ending);
    return path.data;
}

int writer_open(struct writer *writer, enum scope scope)
{
    static char path_storage[PATH_SIZE], header_storage[HEADER_MAX];
    struct written_file *written = &writer->files[file_scope(scope)];
    struct report_file *file = &written->file;
    if (report_file_is_current(file, written->path))
        return 0;
    kept_fd_close(&file->fd);
    struct text path = TEXT_OVER(path_storage), header = TEXT_OVER(header_storage);
    put_path(&path, writer, scope_table[scope].file_suffix);
    row_write_header(&header, scope, &writer->layout);
    int result = report_file_open(file, &path, &header, REPORT_MAKES_FOLDERS);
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
    int result = writer_open(writer, scope);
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

void writer_add(struct writer *writer, const struct row *row)
{
    struct text *queue = &writer->files[file_scope(row->scope)].queue;
    if (!queue->data)
        *queue = text_over(must_resize(NULL, QUEUE_SIZE, 1), QUEUE_SIZE);
    struct row whole = *row;
    whole.process = writer->process;
    row_write(queue, &whole, &writer->layout);
    if (queue->length >= BATCH_SIZE)
        write_queue(writer, file_scope(row->scope));
}

void writer_flush(struct writer *writer)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        write_queue(writer, scope);
}
