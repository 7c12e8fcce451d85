/* Preloaded into pcrun: each listing of a process's threads comes late, as on a busy machine. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

DIR *opendir(const char *name)
{
    if (strstr(name, "/task"))
        usleep(60 * 1000);
    int fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}
