#include "shim/collectors/perf_file.h"

#include <sys/statfs.h>
#include <unistd.h>

#include "shim/core/log.h"
#include "shim/core/output.h"
#include "sys/file.h"
#include "sys/syscall.h"

enum {
    SPACE_CHECK_STEP = 1 << 20,
    MOST_SPACE_SPARED = 256 << 20,
    MOST_NAMESAKES = 10000,
};

static void give_up(struct perf_file *file, const char *cause)
{
    log_warn("cannot write %s: %s. The program goes on, and the recording ends here", file->path,
             cause);
    file->failed = true;
    kept_fd_close(&file->fd);
}

static void fail(struct perf_file *file, int error)
{
    /* A daemon that outlives pcrun finds its folder gone, and nobody waits for its samples. */
    if (shim.settings.temporary && error == -ENOENT)
        file->failed = true;
    else
        give_up(file, error_text(-error));
}

static void spill(struct perf_writer *writer)
{
    perf_file_spill((struct perf_file *)writer);
}

/* After an exec the pid has a file already. Only the owner may read one: it holds stack contents.
 */
static int create_under_free_name(struct perf_file *file, const char *ending)
{
    int fd = -EEXIST;
    for (unsigned number = 1; fd == -EEXIST && number <= MOST_NAMESAKES; number++) {
        struct text path = TEXT_OVER(file->path);
        output_put_stem(&path);
        text_format(&path, number == 1 ? ".%d" : ".%d-%u", shim.process.pid, number);
        text_put(&path, ending);
        fd = path.overflowed ? -ENAMETOOLONG
                             : sys_open(file->path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    }
    return fd;
}

bool perf_file_create(struct perf_file *file, const char *ending)
{
    kept_fd_close(&file->fd);
    if (file->writer.buffer)
        memset(file->mappings.written, 0, sizeof file->mappings.written);
    file->writer = (struct perf_writer){.buffer = file->buffer,
                                        .capacity = sizeof file->buffer,
                                        .spill = spill,
                                        .pid = (uint32_t)shim.process.pid};
    file->size = 0;
    file->next_space_check = SPACE_CHECK_STEP;
    file->failed = false;
    int fd = create_under_free_name(file, ending);
    int result = fd < 0 ? fd : kept_fd_adopt(&file->fd, fd, KEPT_FILE);
    if (result < 0 && fd >= 0)
        sys_call(SYS_unlinkat, AT_FDCWD, file->path, 0);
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
    int fd = sys_open(file->path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW, 0);
    int result = fd < 0 ? fd : kept_fd_adopt(&file->fd, fd, KEPT_FILE);
    if (result == 0 && (file->fd.identity != identity ||
                        sys_call(SYS_lseek, file->fd.number, 0, SEEK_END) != (long)file->size))
        result = -ESTALE;
    if (result < 0)
        fail(file, result);
    return result == 0;
}

/* Recordings grow by megabytes a second, and the last of a disk belongs to the host. */
static bool leaves_space(struct perf_file *file, size_t size)
{
    if (file->size + size < file->next_space_check)
        return true;
    file->next_space_check = file->size + size + SPACE_CHECK_STEP;
    struct statfs disk = {0};
    sys_call(SYS_fstatfs, file->fd.number, &disk);
    uint64_t block = (uint64_t)disk.f_bsize;
    uint64_t spared = MIN_OF(disk.f_blocks * block / 10, MOST_SPACE_SPARED);
    return disk.f_blocks == 0 || disk.f_bavail * block >= spared + size + SPACE_CHECK_STEP;
}

static void store(struct perf_file *file, const void *data, size_t size)
{
    if (size == 0 || !is_usable(file))
        return;
    if (!leaves_space(file, size)) {
        give_up(file, "its disk is nearly full");
        return;
    }
    int result = file_write_all(file->fd.number, data, size);
    if (result == 0) {
        file->size += size;
        return;
    }
    sys_call(SYS_ftruncate, file->fd.number, file->size);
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
        sys_call(SYS_unlinkat, AT_FDCWD, file->path, 0);
    kept_fd_close(&file->fd);
    file->writer.length = 0;
}
