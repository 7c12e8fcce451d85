#include "shim/core/streams.h"

#include <limits.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "sys/clock.h"
#include "sys/file.h"
#include "sys/lock.h"
#include "sys/stream.h"
#include "sys/syscall.h"
#include "sys/text.h"

#ifndef RWF_NOWAIT
#define RWF_NOWAIT 8
#endif

/* Signals are blocked during a wait. So a slow reader gets 3 s at once, and then a tenth of the
 * time: each wait has to be paid off with ten times its length. */
#define MOST_WAITING_NS (3 * NS_PER_S)
enum { PAY_OFF_FACTOR = 10 };
static uint64_t paid_off_at_ns;

/* O_NONBLOCK on the descriptor itself would reach the host too. Opening other devices again can
 * have effects, or give another device. */
static int open_without_blocking(int fd, const struct stat *status)
{
    enum { PSEUDO_TERMINAL_MAJOR = 136 };
    if (!S_ISFIFO(status->st_mode) &&
        !(S_ISCHR(status->st_mode) && major(status->st_rdev) == PSEUDO_TERMINAL_MAJOR))
        return -1;
    char path[32];
    return sys_open(TEXT_PRINT(path, "/proc/self/fd/%d", fd), O_WRONLY | O_NONBLOCK, 0);
}

/* poll has found room, but another writer may have taken it since. */
static long write_without_waiting(int fd, const struct stat *status, const void *data, size_t size)
{
    struct iovec piece = {(void *)data, size};
    long written = sys_call(SYS_pwritev2, fd, &piece, 1, -1, -1, RWF_NOWAIT);
    if (written >= 0 || written == -EAGAIN || written == -EPIPE)
        return written;
    bool blocks = !(sys_call(SYS_fcntl, fd, F_GETFL) & O_NONBLOCK);
    int own = blocks ? open_without_blocking(fd, status) : -1;
    written = sys_call(SYS_write, own >= 0 ? own : fd, data, MIN_OF(size, PIPE_BUF));
    if (own >= 0)
        sys_close(own);
    return written;
}

static long write_some(int fd, const void *data, size_t size)
{
    struct stat status;
    if (sys_fstat(fd, &status) < 0 || S_ISREG(status.st_mode))
        return sys_call(SYS_write, fd, data, size);
    for (;;) {
        uint64_t before = steady_ns();
        uint64_t owed = growth(before, __atomic_load_n(&paid_off_at_ns, __ATOMIC_RELAXED));
        uint64_t patience =
            MIN_OF(growth(owed / PAY_OFF_FACTOR, MOST_WAITING_NS), STREAM_PATIENCE_NS);
        bool has_room = stream_await_room(fd, patience);
        long written = has_room ? write_without_waiting(fd, &status, data, size) : -EAGAIN;
        bool tries_again = has_room && written == -EAGAIN && patience >= NS_PER_MS;
        if (tries_again)
            sys_sleep_ns(NS_PER_MS);
        uint64_t waited = growth(before, steady_ns());
        __atomic_store_n(&paid_off_at_ns, before + owed + PAY_OFF_FACTOR * waited,
                         __ATOMIC_RELAXED);
        if (!tries_again)
            return written;
    }
}

int stream_write(int fd, const void *data, size_t size)
{
    uint64_t mask = signals_block_all(); /* or a write from the background could stop the host */
    int result = file_write_in_steps(fd, data, size, write_some);
    signals_restore(mask);
    return result;
}
