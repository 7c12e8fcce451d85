#include "tool/run/appender.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "format/path.h"
#include "sys/file.h"
#include "tool/run/files.h"

enum { BATCH_SIZE = 64 * 1024, QUEUE_SIZE = BATCH_SIZE + ROW_MAX };

static void fail(struct appender *appender, int error)
{
    if (!appender->complained)
        run_warn(appender->run, "cannot write the %s rows: %s", scope_table[appender->scope].name,
                 error_text(error));
    appender->complained = true;
    kept_fd_close(&appender->file.fd); /* opening it again will end a cut row */
}

void appender_open(struct appender *appender)
{
    static char path_storage[PATH_SIZE], header_storage[HEADER_MAX];
    if (report_file_usable(&appender->file))
        return;
    kept_fd_close(&appender->file.fd);
    struct text path = TEXT_OVER(path_storage), header = TEXT_OVER(header_storage);
    const char *suffix = scope_table[appender->scope].file_suffix;
    char *main_path = files_main_path(appender->run);
    text_put(&path, main_path);
    if (*suffix)
        text_cut(&path, path_stem_length(main_path));
    text_put(&path, suffix);
    free(main_path);
    row_write_header(&header, appender->scope, &appender->run->layout);
    int result = report_file_open(&appender->file, &path, &header, true);
    if (result < 0)
        fail(appender, -result);
    else if (appender->run->report_is_temporary) /* the program may change user */
        fchmod(appender->file.fd.number, 0666);
}

void appender_add(struct appender *appender, const struct row *row)
{
    if (!appender->queue.data)
        appender->queue = text_over(must_resize(NULL, QUEUE_SIZE, 1), QUEUE_SIZE);
    struct row whole = *row;
    whole.process = &appender->run->process;
    row_write(&appender->queue, &whole, &appender->run->layout);
    if (appender->queue.length >= BATCH_SIZE)
        appender_write(appender);
}

void appender_write(struct appender *appender)
{
    struct text *queue = &appender->queue;
    if (queue->length == 0)
        return;
    appender_open(appender);
    int result = appender->file.fd.identity
                     ? file_write_all(appender->file.fd.number, queue->data, queue->length)
                     : 0;
    if (result < 0)
        fail(appender, -result);
    text_cut(queue, 0);
}

void appender_close(struct appender *appender)
{
    appender_write(appender);
    kept_fd_close(&appender->file.fd);
    free(appender->queue.data);
    appender->queue = (struct text){0};
}
