#include "sys/stream.h"

#include <poll.h>
#include <signal.h>

#include "sys/syscall.h"

/* The marks change nothing that a program relies on. Those who inherited the descriptor share its
 * F_SETSIG, where SIGIO means the same as the default 0. Those who opened a pipe by its name share
 * only the inode, so that gets an access time of 0. */
static bool is_marked(int fd)
{
    struct stat status;
    return sys_call(SYS_fcntl, fd, F_GETSIG) == SIGIO ||
           (sys_fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_atim.tv_sec == 0);
}

static void set_marks(int fd, bool has_stalled)
{
    if (sys_call(SYS_fcntl, fd, F_GETSIG) == (has_stalled ? 0 : SIGIO))
        sys_call(SYS_fcntl, fd, F_SETSIG, has_stalled ? SIGIO : 0);
    struct timespec times[] = {{.tv_nsec = has_stalled ? 0 : UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    struct stat status;
    if (sys_fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
        sys_call(SYS_utimensat, fd, NULL, times, 0);
}

bool stream_await_room(int fd, uint64_t patience_ns)
{
    bool had_stalled = is_marked(fd);
    struct pollfd wanted = {.fd = fd, .events = POLLOUT};
    struct timespec left = timespec_of(had_stalled ? 0 : patience_ns);
    long ready;
    do
        ready = sys_call(SYS_ppoll, &wanted, 1, &left, NULL, 0);
    while (ready == -EINTR);
    if (ready && had_stalled)
        set_marks(fd, false);
    else if (!ready && !had_stalled && patience_ns >= STREAM_PATIENCE_NS)
        set_marks(fd, true);
    return ready != 0;
}
