#include "tool/base/saving.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/safe_open.h"
#include "sys/syscall.h"

int saving_try(const char *path)
{
    struct stat status;
    bool is_new = stat(path, &status) != 0;
    if (!is_new && S_ISFIFO(status.st_mode)) /* to open and close it would end its reader */
        return access(path, W_OK) == 0 ? 0 : -errno;
    int fd = safe_open(path, O_WRONLY | O_CREAT | O_NONBLOCK, 0666);
    if (fd < 0)
        return fd;
    sys_close(fd);
    char *made = is_new ? realpath(path, NULL) : NULL; /* path may be the user's link to it */
    if (made)
        safe_remove(made);
    free(made);
    return 0;
}

int saving_write(const char *path, const char *text, int flags)
{
    int fd = safe_open(path, O_WRONLY | O_CREAT | O_TRUNC | MAKE_FOLDERS | flags, 0666);
    if (fd < 0)
        return fd;
    int result = file_write_all(fd, text, strlen(text));
    return close(fd) != 0 && result == 0 ? -errno : result;
}
