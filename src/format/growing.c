#include "format/growing.h"

#include <sys/statfs.h>

#include "format/path.h"
#include "sys/syscall.h"

enum {
    CHECK_STEP = 64 << 10, /* asking is slow on a network file system */
    NEAR_RESERVE = 64 * CHECK_STEP,
    RESERVED_SHARE = 10,
    MOST_RESERVED_BYTES = 256 << 20,
    MOST_RESERVED_FILES = 10000,
    SMALL_FILE_SHARE = 16, /* a small file may use all but this share of the reserve */
};

static uint64_t identity_of_folder(char *path)
{
    char *name = (char *)base_name(path), first = *name;
    struct stat status;
    *name = '\0';
    long result = sys_call(SYS_newfstatat, AT_FDCWD, path, &status, AT_EMPTY_PATH);
    *name = first;
    return result == 0 ? file_identity(&status) : 0;
}

void growing_start(struct growing *growing, char *path, uint64_t size)
{
    *growing =
        (struct growing){size, path_names_descriptor(path) ? 0 : identity_of_folder(path), false};
}

bool growing_was_rotated(struct growing *growing, const struct kept_fd *file, char *path)
{
    struct stat status;
    bool is_there = sys_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 &&
                    file_identity(&status) == file->identity;
    if (!is_there && growing->folder && identity_of_folder(path) == growing->folder)
        return true;
    if (!is_there && (sys_fstat(file->number, &status) < 0 || status.st_nlink == 0))
        return true;
    if ((uint64_t)status.st_size < growing->size)
        return true;
    growing->size = (uint64_t)status.st_size;
    return false;
}

int growing_check_room(struct growing *growing, int fd, size_t more)
{
    uint64_t size = growing->size;
    bool is_due = size == 0 || size / CHECK_STEP != (size + more) / CHECK_STEP;
    struct statfs disk;
    if (!(is_due || growing->is_near_reserve) || sys_call(SYS_fstatfs, fd, &disk) < 0 ||
        disk.f_blocks == 0)
        return 0;
    uint64_t block = (uint64_t)disk.f_bsize, free = disk.f_bavail * block;
    uint64_t reserve = MIN_OF(disk.f_blocks * block / RESERVED_SHARE, MOST_RESERVED_BYTES);
    if (size + more < CHECK_STEP)
        reserve = MAX_OF(reserve / SMALL_FILE_SHARE, MIN_OF(reserve, CHECK_STEP));
    growing->is_near_reserve = free < reserve + more + NEAR_RESERVE;
    bool takes_last_files =
        size == 0 && disk.f_ffree < MIN_OF(disk.f_files / RESERVED_SHARE, MOST_RESERVED_FILES);
    return free < reserve + more || takes_last_files ? -ERESERVED : 0;
}
