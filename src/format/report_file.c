#include "format/report_file.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "format/path.h"
#include "sys/file.h"
#include "sys/safe_open.h"
#include "sys/syscall.h"

enum { FLAGS = O_APPEND | O_CREAT | O_NONBLOCK, MOST_NAMES = 100 };

/* The wait is bounded, since the holder may be stopped or the file system may have no locks. */
static void lock_briefly(int fd)
{
    for (int tries = 0; tries < 2000; tries++) {
        if (sys_call(SYS_flock, fd, LOCK_EX | LOCK_NB) != -EWOULDBLOCK)
            return;
        sys_sleep_ns(NS_PER_MS);
    }
}

static size_t size_of(int fd)
{
    struct stat status;
    return sys_fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
}

static bool starts_with(int fd, const struct text *header)
{
    char piece[512];
    for (size_t at = 0; at < header->length; at += sizeof piece) {
        size_t length = MIN_OF(sizeof piece, header->length - at);
        if (sys_call(SYS_pread64, fd, piece, length, at) != (long)length ||
            memcmp(piece, header->data + at, length) != 0)
            return false;
    }
    return true;
}

static bool line_ends_at(int fd, size_t size)
{
    char last = '\n';
    sys_call(SYS_pread64, fd, &last, 1, size - 1);
    return last == '\n';
}

/* Ends a row that a killed writer left cut, so that ours start on a line of their own. */
static int end_cut_row(int fd)
{
    size_t size = size_of(fd);
    if (line_ends_at(fd, size))
        return 0;
    sys_call(SYS_write, fd, "", 0); /* waits for an append that is still under way */
    return size_of(fd) == size ? file_write_all(fd, "\n", 1) : 0;
}

static int write_header(struct report_file *file, int fd, const struct text *header)
{
    int result = file_write_all(fd, header->data, header->length);
    if (result < 0)
        sys_call(SYS_ftruncate, fd, 0); /* half a header would turn everyone else away */
    file->wrote_header = result == 0;
    file->growing.size = header->length;
    return result;
}

/* Returns -EEXIST if the file holds something else. */
static int settle_header(struct report_file *file, int fd, size_t size, const struct text *header)
{
    if (size > 0 && starts_with(fd, header) && line_ends_at(fd, size))
        return 0;
    lock_briefly(fd);
    int result = -EEXIST;
    if (size_of(fd) == 0)
        result = write_header(file, fd, header);
    else if (starts_with(fd, header))
        result = end_cut_row(fd);
    sys_call(SYS_flock, fd, LOCK_UN);
    return result;
}

static int open_one(struct report_file *file, char *path, const struct text *header, unsigned how)
{
    struct stat status = {0};
    int folders = how & REPORT_MAKES_FOLDERS ? MAKE_FOLDERS : 0;
    int fd = safe_open_and_stat(path, O_RDWR | FLAGS | folders, 0666, &status);
    if (fd < 0)
        return fd;
    file->is_stream = !S_ISREG(status.st_mode);
    if (S_ISFIFO(status.st_mode)) { /* as its reader too, we would never see the real one leave */
        int both_ends = fd;
        fd = safe_open_and_stat(path, O_WRONLY | FLAGS, 0666, &status);
        sys_close(both_ends);
        if (fd < 0)
            return fd;
    }
    /* Out of the host's numbers before any wait. */
    int result = kept_fd_adopt_as(&file->fd, fd, file_identity(&status));
    if (result < 0 || file->is_stream)
        return result;
    /* Each process reads the header, and a new access time is a write to the disk's journal. */
    sys_call(SYS_fcntl, file->fd.number, F_SETFL, FLAGS | O_NOATIME);
    growing_start(&file->growing, path, (uint64_t)status.st_size);
    if (how & REPORT_IS_ONE_OF_MANY && status.st_size == 0)
        result = growing_check_room(&file->growing, file->fd.number, header->length);
    if (result < 0)
        safe_remove(path); /* even an empty file takes an inode */
    else
        result = settle_header(file, file->fd.number, (size_t)status.st_size, header);
    if (result < 0)
        kept_fd_close(&file->fd);
    return result;
}

static bool is_taken(int result, const char *path)
{
    return result == -EEXIST || (result == -EPLANTED && safe_make_parents(path) == 0);
}

int report_file_open(struct report_file *file, struct text *path, const struct text *header,
                     unsigned how)
{
    *file = (struct report_file){0};
    if (path->overflowed)
        return -ENAMETOOLONG;
    int result = open_one(file, path->data, header, how);
    size_t stem = path_stem_length(path->data);
    for (int number = 1; is_taken(result, path->data) && number < MOST_NAMES; number++) {
        text_cut(path, stem);
        text_format(path, ".%d.csv", number);
        if (!file->moved_for)
            file->moved_for = -result;
        result = path->overflowed ? -ENAMETOOLONG : open_one(file, path->data, header, how);
    }
    return result;
}

int report_file_resume(struct report_file *file, const struct text *header)
{
    struct stat status;
    if (!kept_fd_intact(&file->fd) || sys_fstat(file->fd.number, &status) < 0 || !status.st_nlink)
        return -ESTALE;
    file->growing.size = (uint64_t)status.st_size;
    return settle_header(file, file->fd.number, (size_t)status.st_size, header);
}

bool report_file_is_current(struct report_file *file, char *path)
{
    return kept_fd_intact(&file->fd) &&
           (file->is_stream || !growing_was_rotated(&file->growing, &file->fd, path));
}

int report_file_append(struct report_file *file, const struct text *rows)
{
    int fd = file->fd.number;
    int result = growing_check_room(&file->growing, fd, rows->length);
    if (result == 0)
        result = file_write_all(fd, rows->data, rows->length);
    if (result < 0)
        return result;
    long end = sys_call(SYS_lseek, fd, 0, SEEK_CUR);
    /* It was emptied just now, and these rows took the header's place. */
    if (end == (long)rows->length) {
        sys_call(SYS_ftruncate, fd, 0);
        return -ESTALE;
    }
    file->growing.size = (uint64_t)MAX_OF(end, 0);
    return 0;
}
