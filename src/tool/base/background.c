#include "tool/base/background.h"

#include <unistd.h>

#include "sys/file.h"
#include "sys/syscall.h"
#include "sys/text.h"

/* The tool's own descriptors are all close-on-exec, so any other was inherited. */
static bool let_go_if_inherited(const char *name, void *unused)
{
    uint64_t fd;
    (void)unused;
    if (parse_unsigned(name, &fd) && fcntl((int)fd, F_GETFD) == 0) {
        int nothing = sys_open("/dev/null", O_RDWR, 0);
        dup2(nothing, (int)fd);
        close(nothing);
    }
    return true;
}

pid_t background_start(void (*take_over)(void))
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        setsid();
        sys_call(SYS_chdir, "/");
        folder_visit("/proc/self/fd", let_go_if_inherited, NULL);
        take_over();
    }
    close(ends[1]);
    if (pid > 0) /* returns once the child has closed its end too */
        sys_read(ends[0], &(char){0}, 1);
    close(ends[0]);
    return pid;
}
