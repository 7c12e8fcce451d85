#include "record/perf_file.h"

#include <unistd.h>

#include "sys/file.h"
#include "sys/safe_open.h"
#include "sys/syscall.h"

enum { MOST_NAMESAKES = 10000 };

static void fail(struct perf_file *file, int error)
{
    file->complain(file->path, -error);
    file->failed = true;
    kept_fd_close(&file->fd);
}

static void spill(struct perf_writer *writer)
{
    perf_file_spill((struct perf_file *)writer);
}

/* After an exec the pid has a file already. A file holds stack contents, so it is private. */
static int create_under_free_name(struct perf_file *file, pid_t pid, const char *ending)
{
    struct text path = {file->path, strlen(file->path), sizeof file->path, false};
    size_t stem = path.length;
    int fd = -EEXIST;
    for (unsigned number = 1; fd == -EEXIST && number <= MOST_NAMESAKES; number++) {
        text_cut(&path, stem);
        text_format(&path, number == 1 ? ".%d" : ".%d-%u", pid, number);
        text_put(&path, ending);
        fd = path.overflowed ? -ENAMETOOLONG
                             : safe_open(file->path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    }
    return fd;
}

static void start_writer(struct perf_file *file, uint32_t pid)
{
    if (file->writer.buffer)
        memset(file->mappings.written, 0, sizeof file->mappings.written);
    file->writer = (struct perf_writer){
        .buffer = file->buffer, .capacity = sizeof file->buffer, .spill = spill, .pid = pid};
}

void perf_file_start(struct perf_file *file, pid_t pid)
{
    kept_fd_close(&file->fd);
    start_writer(file, (uint32_t)pid);
    file->failed = false;
}

bool perf_file_create(struct perf_file *file, pid_t pid, const char *ending)
{
    int fd = create_under_free_name(file, pid, ending);
    int result = kept_fd_adopt(&file->fd, fd, KEPT_FILE);
    growing_start(&file->growing, file->path, 0);
    if (result == 0)
        result = growing_check_room(&file->growing, file->fd.number, 0);
    if (result < 0 && fd >= 0)
        safe_remove(file->path);
    if (result < 0)
        fail(file, result);
    return result == 0;
}

/* Opens the file again if the host has closed its descriptor. */
static bool is_usable(struct perf_file *file)
{
    if (file->failed || kept_fd_intact(&file->fd))
        return !file->failed;
    uint64_t identity = file->fd.identity;
    int fd = safe_open(file->path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW, 0);
    int result = kept_fd_adopt(&file->fd, fd, KEPT_FILE);
    if (result == 0 &&
        (file->fd.identity != identity ||
         sys_call(SYS_lseek, file->fd.number, 0, SEEK_END) != (long)file->growing.size))
        result = -ESTALE;
    if (result < 0)
        fail(file, result);
    return result == 0;
}

/* The new file must be empty, and no stranger's. Failing that, the old one stays in use. */
static bool take_up_new_file(struct perf_file *file)
{
    if (!is_usable(file) || !growing_was_rotated(&file->growing, &file->fd, file->path))
        return false;
    struct kept_fd fresh = {0};
    struct stat status;
    int fd = safe_open(file->path, O_WRONLY | O_CREAT | O_NONBLOCK | O_NOFOLLOW, 0600);
    if (kept_fd_adopt(&fresh, fd, KEPT_FILE) == 0 && sys_fstat(fresh.number, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_size == 0 &&
        (status.st_uid == 0 || status.st_uid == (uid_t)sys_call(SYS_geteuid))) {
        kept_fd_close(&file->fd);
        file->fd = fresh;
        file->growing.size = 0;
        return true;
    }
    kept_fd_close(&fresh);
    bool has_name = sys_fstat(file->fd.number, &status) == 0 && status.st_nlink > 0;
    if (has_name && status.st_size == 0) {
        file->growing.size = 0;
        return sys_call(SYS_lseek, file->fd.number, 0, SEEK_SET) == 0;
    }
    if (!has_name || (uint64_t)status.st_size < file->growing.size)
        fail(file, fd < 0 ? fd : -EEXIST);
    return false;
}

bool perf_file_follow_rotation(struct perf_file *file)
{
    if (!take_up_new_file(file))
        return false;
    start_writer(file, file->writer.pid);
    return true;
}

/* Uses a second writer: the file's own holds records, and may be in the middle of a scan. */
void perf_file_put_start(struct perf_file *file)
{
    struct perf_file *apart = arena_alloc(file->arena, sizeof *apart);
    if (!apart) {
        fail(file, -ENOMEM);
        return;
    }
    start_writer(apart, file->writer.pid);
    apart->complain = file->complain;
    apart->owner = file->owner;
    apart->fd = file->fd;
    memcpy(apart->path, file->path, sizeof apart->path);
    file->put_start(apart);
    file->growing.size = apart->growing.size;
    file->failed = apart->failed;
    arena_free(file->arena, apart, sizeof *apart);
}

static void store(struct perf_file *file, const void *data, size_t size)
{
    if (size > 0 && file->put_start && take_up_new_file(file))
        perf_file_put_start(file);
    if (size == 0 || !is_usable(file))
        return;
    int result = growing_check_room(&file->growing, file->fd.number, size);
    if (result == 0) {
        result = file_write_all(file->fd.number, data, size);
        if (result < 0)
            sys_call(SYS_ftruncate, file->fd.number, file->growing.size);
    }
    if (result == 0)
        file->growing.size += size;
    else
        fail(file, result);
}

void perf_file_spill(struct perf_file *file)
{
    store(file, file->buffer, file->writer.length);
    file->writer.length = 0;
}

void perf_file_overwrite_start(struct perf_file *file, const void *data, size_t size)
{
    if (!is_usable(file))
        return;
    sys_call(SYS_lseek, file->fd.number, 0, SEEK_SET);
    int result = file_write_all(file->fd.number, data, size);
    sys_call(SYS_lseek, file->fd.number, 0, SEEK_END);
    if (result < 0)
        fail(file, result);
}

void perf_file_remove(struct perf_file *file)
{
    if (kept_fd_intact(&file->fd))
        safe_remove(file->path);
    kept_fd_close(&file->fd);
    file->writer.length = 0;
}
