#include "sys/stream.h"

#include <poll.h>
#include <signal.h>

#include "sys/syscall.h"

/* The marks change nothing that a program relies on. Those who inherited the descriptor share its
 * F_SETSIG, where SIGIO means the same as the default 0. Those who opened a pipe or terminal by its
 * name share only the inode, whose access time gets these nanoseconds. */
enum { STALLED_NS = 57411 };

static bool is_marked(int fd)
{
    struct stat status;
    return sys_call(SYS_fcntl, fd, F_GETSIG) == SIGIO ||
           (sys_fstat(fd, &status) == 0 && status.st_atim.tv_nsec == STALLED_NS);
}

static void set_marks(int fd, bool has_stalled)
{
    if (sys_call(SYS_fcntl, fd, F_GETSIG) == (has_stalled ? 0 : SIGIO))
        sys_call(SYS_fcntl, fd, F_SETSIG, has_stalled ? SIGIO : 0);
    struct stat status = {0};
    sys_fstat(fd, &status);
    struct timespec times[] = {{status.st_atim.tv_sec, has_stalled ? STALLED_NS : 0},
                               {.tv_nsec = UTIME_OMIT}};
    if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))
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
