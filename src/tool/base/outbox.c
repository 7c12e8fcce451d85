#include "tool/base/outbox.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/stream.h"
#include "sys/syscall.h"

#define TIMER_SIGNAL SIGSTKFLT /* which Linux has no use for */

static struct {
    char *bytes;
    size_t sent, length, room;
} backlog;

static void interrupt(int number)
{
    (void)number;
}

/* It blocks, since only then does a terminal keep a write apart from the program's. A timer ends
 * it. */
static long write_for_a_while(int fd, const void *data, size_t size)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMER_SIGNAL};
    struct timespec period = timespec_of(STREAM_PATIENCE_NS / 4);
    struct sigaction action_before;
    sigset_t one, mask_before;
    int timer = -1;
    sigemptyset(&one);
    sigaddset(&one, TIMER_SIGNAL);
    sigaction(TIMER_SIGNAL, &(struct sigaction){.sa_handler = interrupt}, &action_before);
    sigprocmask(SIG_UNBLOCK, &one, &mask_before);
    sys_call(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
    sys_call(SYS_timer_settime, timer, 0, &((struct itimerspec){period, period}), NULL);
    long written = sys_call(SYS_write, fd, data, size);
    sys_call(SYS_timer_delete, timer);
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
    sigaction(TIMER_SIGNAL, &action_before, NULL);
    return written;
}

static long send_some(int fd, const void *data, size_t size)
{
    if (!stream_await_room(fd, STREAM_PATIENCE_NS))
        return -EAGAIN;
    long written = write_for_a_while(fd, data, size);
    backlog.sent += (size_t)MAX_OF(written, 0);
    return written == -EAGAIN ? -EINTR : written;
}

static int send_backlog(write_step *step)
{
    return file_write_in_steps(STDERR_FILENO, backlog.bytes + backlog.sent,
                               backlog.length - backlog.sent, step);
}

bool outbox_is_clear(void)
{
    if (backlog.length && send_backlog(send_some) != -EAGAIN)
        backlog.sent = backlog.length = 0;
    return backlog.length == 0;
}

static ssize_t put(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    if (backlog.length + size > backlog.room) {
        char *larger = realloc(backlog.bytes, 2 * (backlog.length + size));
        if (!larger) /* and there is nowhere to say so */
            return 0;
        backlog.bytes = larger;
        backlog.room = 2 * (backlog.length + size);
    }
    memcpy(backlog.bytes + backlog.length, bytes, size);
    backlog.length += size;
    outbox_is_clear();
    return (ssize_t)size;
}

FILE *outbox_stream(void)
{
    return fopencookie(NULL, "w", (cookie_io_functions_t){.write = put});
}

void outbox_open(void)
{
    FILE *stream = outbox_stream();
    if (stream && setvbuf(stream, NULL, _IONBF, 0) == 0)
        stderr = stream;
}

static long send_patiently(int fd, const void *data, size_t size)
{
    poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    long written = sys_call(SYS_write, fd, data, size);
    return written == -EAGAIN ? -EINTR : written;
}

void outbox_close(void)
{
    if (outbox_is_clear() || fork() != 0)
        return;
    /* A copy of the program's other pipes would hold them open. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    sys_call(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    send_backlog(send_patiently);
    _exit(0);
}
