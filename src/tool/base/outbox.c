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

/* By descriptor: stderr's, and perhaps that of a report's stream. */
static struct backlog {
    int fd;
    char *bytes;
    size_t sent, length, room;
} backlogs[2] = {{.fd = STDERR_FILENO}};

static struct backlog *backlog_of(int fd)
{
    return fd == STDERR_FILENO ? &backlogs[0] : &backlogs[1];
}

static void interrupt(int number)
{
    (void)number;
}

/* Only a blocking write to a terminal is never mixed with the program's output. So this one blocks,
 * and a timer interrupts it. */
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
    backlog_of(fd)->sent += (size_t)MAX_OF(written, 0);
    return written == -EAGAIN ? -EINTR : written;
}

static int send_backlog(const struct backlog *backlog, write_step *step)
{
    return file_write_in_steps(backlog->fd, backlog->bytes + backlog->sent,
                               backlog->length - backlog->sent, step);
}

/* What cannot be written at all is dropped. */
static int try_to_clear(struct backlog *backlog)
{
    int result = backlog->length ? send_backlog(backlog, send_some) : 0;
    if (result != -EAGAIN)
        backlog->sent = backlog->length = 0;
    return result;
}

bool outbox_is_clear(void)
{
    return try_to_clear(backlogs) != -EAGAIN;
}

int outbox_put(int fd, const char *bytes, size_t size)
{
    struct backlog *backlog = backlog_of(fd);
    if (backlog->length + size > backlog->room) {
        char *larger = realloc(backlog->bytes, 2 * (backlog->length + size));
        if (!larger)
            return -ENOMEM;
        backlog->bytes = larger;
        backlog->room = 2 * (backlog->length + size);
    }
    backlog->fd = fd;
    memcpy(backlog->bytes + backlog->length, bytes, size);
    backlog->length += size;
    int result = try_to_clear(backlog);
    return result == -EAGAIN ? 0 : result;
}

static ssize_t put_on_stderr(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    return outbox_put(STDERR_FILENO, bytes, size) == 0 ? (ssize_t)size : 0;
}

FILE *outbox_stream(void)
{
    return fopencookie(NULL, "w", (cookie_io_functions_t){.write = put_on_stderr});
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

static _Noreturn void send_and_exit(const struct backlog *backlog)
{
    /* A copy of the program's other pipes would hold them open. */
    for (int fd = 0; fd < backlog->fd; fd++)
        close(fd);
    sys_call(SYS_close_range, backlog->fd + 1, ~0U, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    send_backlog(backlog, send_patiently);
    _exit(0);
}

void outbox_close(void)
{
    for (struct backlog *backlog = backlogs; backlog < backlogs + COUNT_OF(backlogs); backlog++)
        if (try_to_clear(backlog) == -EAGAIN && fork() == 0)
            send_and_exit(backlog);
}
