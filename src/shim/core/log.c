#include "shim/core/log.h"

#include <errno.h>
#include <unistd.h>

#include "shim/core/shim.h"
#include "shim/core/streams.h"
#include "sys/syscall.h"

static struct {
    bool open;
    dev_t device;
    ino_t inode;
} first_stderr;

void log_start(void)
{
    struct stat status = {0};
    first_stderr.open = sys_fstat(STDERR_FILENO, &status) == 0;
    first_stderr.device = status.st_dev;
    first_stderr.inode = status.st_ino;
}

bool log_stderr_unchanged(void)
{
    struct stat status;
    return first_stderr.open && sys_fstat(STDERR_FILENO, &status) == 0 &&
           status.st_dev == first_stderr.device && status.st_ino == first_stderr.inode;
}

static bool log_line(const char *format, va_list arguments)
{
    char message_storage[512], line_storage[600];
    struct text message = TEXT_OVER(message_storage), line = TEXT_OVER(line_storage);
    text_vformat(&message, format, arguments);
    text_put(&line, "pcshim: ");
    text_put_printable(&line, message.data);
    text_cut(&line, sizeof line_storage - 2);
    text_put_char(&line, '\n');
    return !log_stderr_unchanged() ||
           stream_write(STDERR_FILENO, line.data, line.length) != -EAGAIN;
}

bool log_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool is_done = shim.settings.log < LOG_WARN || log_line(format, arguments);
    va_end(arguments);
    return is_done;
}

void log_debug(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (shim.settings.log >= LOG_DEBUG)
        log_line(format, arguments);
    va_end(arguments);
}
