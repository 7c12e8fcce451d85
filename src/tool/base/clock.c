#include "tool/base/clock.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "sys/clock.h"
#include "sys/syscall.h"

uint64_t clock_now_ns(void)
{
    static uint64_t monotonic_to_unix_ns;
    if (!monotonic_to_unix_ns)
        monotonic_to_unix_ns = sys_clock_ns(CLOCK_REALTIME) - sys_clock_ns(CLOCK_MONOTONIC);
    return sys_clock_ns(CLOCK_MONOTONIC) + monotonic_to_unix_ns;
}

uint64_t clock_kernel_ns(void)
{
    static uint64_t lead_ns = NEVER;
    if (lead_ns == NEVER)
        lead_ns = steady_lead_on_kernel_ns();
    return steady_ns() - lead_ns;
}

uint64_t modified_unix_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec;
}

int wait_for_signal(const sigset_t *signals, siginfo_t *info, int fd, uint64_t due_ns)
{
    static int signal_fd = -1;
    struct timespec timeout = timespec_of(growth(clock_now_ns(), due_ns));
    const struct timespec *limit = due_ns == NEVER ? NULL : &timeout;
    if (fd)
        signal_fd = signalfd(signal_fd, signals, SFD_CLOEXEC);
    if (fd && signal_fd >= 0) {
        ppoll((struct pollfd[]){{fd, POLLIN, 0}, {signal_fd, POLLIN, 0}}, 2, limit, NULL);
        timeout = (struct timespec){0};
        limit = &timeout;
    }
    int number = sigtimedwait(signals, info, limit);
    return MAX_OF(number, 0);
}
