#include "tool/base/saving.h"

#include <string.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/syscall.h"

int saving_try(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? -EISDIR : access(path, W_OK) == 0 ? 0 : -errno;
    int fd = sys_open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0)
        return fd == -EEXIST ? 0 : fd; /* a link to a file that is yet to be made */
    sys_close(fd);
    unlink(path);
    return 0;
}

int saving_write(const char *path, const char *text, int flags)
{
    file_make_parents(strdupa(path));
    int fd = sys_open(path, O_WRONLY | O_CREAT | O_TRUNC | flags, 0666);
    if (fd < 0)
        return fd;
    int result = file_write_all(fd, text, strlen(text));
    return close(fd) != 0 && result == 0 ? -errno : result;
}
