/* fork.c: the calls that copy a process.
 *
 * An atfork handler restarts the counting, before the host's own handlers. The ticker has to wait
 * until those have run: creating a thread calls malloc, which they may still have locked. */
#include <pty.h>
#include <unistd.h>

#include "shim/core/departure.h"
#include "shim/core/next.h"
#include "shim/core/ticker.h"

/* It came with glibc 2.34. */
EXPORT pid_t _Fork(void);

static int in_child_start_ticker(int result)
{
    if (result == 0)
        ticker_start();
    return result;
}

EXPORT pid_t fork(void)
{
    return in_child_start_ticker(NEXT(fork)());
}

EXPORT int forkpty(int *controller, char *name, const struct termios *modes,
                   const struct winsize *size)
{
    return in_child_start_ticker(NEXT(forkpty)(controller, name, modes, size));
}

/* The parent leaves through libc's inner _exit. */
EXPORT int daemon(int keep_folder, int keep_streams)
{
    __typeof__(&daemon) next_daemon = NEXT(daemon);
    bool tried = departure_try(END_DAEMON, &(struct handover){0});
    int result = next_daemon(keep_folder, keep_streams);
    if (tried && result != 0)
        departure_failed();
    return in_child_start_ticker(result);
}

/* It runs no atfork handler, and its child may not create a thread. */
pid_t _Fork(void)
{
    pid_t child = NEXT(_Fork) ? NEXT(_Fork)() : NEXT(fork)();
    if (child == 0)
        shim_forked();
    return child;
}
