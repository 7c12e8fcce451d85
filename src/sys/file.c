#include "sys/file.h"

#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "sys/lock.h"
#include "sys/stream.h"
#include "sys/syscall.h"
#include "sys/text.h"

long file_read(const char *path, char *buffer, size_t size)
{
    buffer[0] = '\0';
    int fd = sys_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return fd;
    size_t length = 0;
    long got = 0;
    while (length + 1 < size && (got = sys_read(fd, buffer + length, size - 1 - length)) > 0)
        length += (size_t)got;
    sys_close(fd);
    if (length > 0 && buffer[length - 1] == '\n')
        length--;
    buffer[length] = '\0';
    return got < 0 ? got : (long)length;
}

int file_read_integer(const char *path, long *value)
{
    char digits[32];
    long length = file_read(path, digits, sizeof digits);
    if (length < 0)
        return (int)length;
    bool negative = digits[0] == '-';
    uint64_t magnitude;
    if (!parse_unsigned(digits + negative, &magnitude) || magnitude > LONG_MAX)
        return -EINVAL;
    *value = negative ? -(long)magnitude : (long)magnitude;
    return 0;
}

bool file_exists(const char *path)
{
    return sys_call(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
}

void boot_id_read(char id[40])
{
    file_read("/proc/sys/kernel/random/boot_id", id, 40);
}

static int write_until_done(int fd, const char *data, size_t size, write_step *step)
{
    while (size > 0) {
        long written = step(fd, data, size);
        if (written == -EINTR)
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        if ((size_t)written == size)
            break;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}

int file_write_in_steps(int fd, const void *data, size_t size, write_step *step)
{
    uint64_t unwanted = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ), mask = 0, pending_before = 0;
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &unwanted, &mask, sizeof mask);
    sys_call(SYS_rt_sigpending, &pending_before, sizeof pending_before);
    int result = write_until_done(fd, data, size, step);
    if (result == -EPIPE || result == -EFBIG) {
        uint64_t raised = SIGNAL_BIT(result == -EPIPE ? SIGPIPE : SIGXFSZ);
        struct timespec no_wait = {0};
        if (!(pending_before & raised))
            sys_call(SYS_rt_sigtimedwait, &raised, NULL, &no_wait, sizeof raised);
    }
    if (~mask & unwanted)
        signals_restore(mask);
    return result;
}

static long write_or_wait(int fd, const void *data, size_t size)
{
    long written = sys_call(SYS_write, fd, data, size);
    return written == -EAGAIN && stream_await_room(fd, STREAM_PATIENCE_NS) ? -EINTR : written;
}

int file_write_all(int fd, const void *data, size_t size)
{
    return file_write_in_steps(fd, data, size, write_or_wait);
}

static long allocate(int fd, const void *no_data, size_t size)
{
    (void)no_data;
    long result = sys_call(SYS_fallocate, fd, 0, 0, size);
    return result < 0 ? result : (long)size;
}

int file_reserve(int fd, size_t size)
{
    return file_write_in_steps(fd, NULL, size, allocate);
}

int folder_visit(const char *path, bool (*visit)(const char *name, void *context), void *context)
{
    int fd = sys_open(path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    _Alignas(struct dirent64) char entries[1024];
    long size = 0;
    bool more = true;
    while (more && (size = sys_call(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; more && at < size;) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            unsigned short record_length;
            memcpy(&record_length, entries + at + offsetof(struct dirent64, d_reclen),
                   sizeof record_length);
            at += record_length;
            if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
                more = visit(name, context);
        }
    }
    sys_close(fd);
    return size < 0 ? (int)size : 0;
}
