#include "sys/file.h"

#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "sys/lock.h"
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

/* A reader that has stalled for this long must not stall the host any further. */
static bool becomes_writable(int fd)
{
    struct pollfd wanted = {.fd = fd, .events = POLLOUT};
    struct timespec patience = {.tv_sec = 2};
    return sys_call(SYS_ppoll, &wanted, 1, &patience, NULL, 0) > 0;
}

static int write_until_done(int fd, const char *data, size_t size)
{
    while (size > 0) {
        long written = sys_call(SYS_write, fd, data, size);
        if (written == -EINTR || (written == -EAGAIN && becomes_writable(fd)))
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}

int file_write_all(int fd, const void *data, size_t size)
{
    uint64_t mask = signals_block_all(), pending_before = 0;
    sys_call(SYS_rt_sigpending, &pending_before, sizeof pending_before);
    int result = write_until_done(fd, data, size);
    if (result == -EPIPE || result == -EFBIG) {
        uint64_t raised = SIGNAL_BIT(result == -EPIPE ? SIGPIPE : SIGXFSZ);
        struct timespec no_wait = {0};
        if (!(pending_before & raised))
            sys_call(SYS_rt_sigtimedwait, &raised, NULL, &no_wait, sizeof raised);
    }
    signals_restore(mask);
    return result;
}

int file_make_parents(char *path)
{
    int result = 0;
    for (char *at = path + (*path == '/'); *at && result == 0; at++) {
        if (*at != '/')
            continue;
        *at = '\0';
        result = (int)sys_call(SYS_mkdirat, AT_FDCWD, path, 0777);
        if (result == -EEXIST || (result < 0 && file_exists(path)))
            result = 0;
        *at = '/';
    }
    return result;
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
