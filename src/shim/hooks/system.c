/* system.c: the calls with which a host confines itself, and the catch-alls prctl and syscall. */
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shim/core/closing.h"
#include "shim/core/departure.h"
#include "shim/core/next.h"
#include "shim/core/sandbox.h"
#include "shim/core/threads.h"
#include "shim/core/ticker.h"
#include "sys/clock.h"
#include "sys/syscall.h"

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

static void before_seccomp(bool is_strict, bool is_filter, long filter)
{
    /* Libraries pass no filter to ask whether the kernel has seccomp. */
    if (is_strict || (is_filter && filter))
        sandbox_coming(is_strict ? NULL : (const struct sock_fprog *)filter);
}

static long pass_on(long number, const long *a)
{
    if (NEXT_IF_KNOWN(syscall))
        return NEXT_IF_KNOWN(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    return libc_result(sys_call6(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}

static long call_setns(const long *a)
{
    bool may_jump = ((int)a[1] == 0 || a[1] & CLONE_NEWTIME) && shim_owns_process();
    uint64_t before = may_jump ? clock_before_jump() : 0;
    long result = pass_on(SYS_setns, a);
    if (may_jump && result == 0)
        clock_after_jump(before);
    return result;
}

/* The kernel refuses some namespace changes to a process with a second thread. And credentials are
 * each thread's own: the ticker must not keep rights that the host drops. */
static long call_without_ticker(long number, const long *a)
{
    bool was_running = ticker_stop();
    long result = number == SYS_setns ? call_setns(a) : pass_on(number, a);
    if (was_running)
        ticker_start();
    return result;
}

static long call_prctl(const long *a)
{
    if ((int)a[0] == PR_SET_SECCOMP)
        before_seccomp(a[1] == SECCOMP_MODE_STRICT, a[1] == SECCOMP_MODE_FILTER, a[2]);
    if ((int)a[0] == PR_SET_KEEPCAPS || (int)a[0] == PR_SET_SECUREBITS)
        return call_without_ticker(SYS_prctl, a);
    long result = pass_on(SYS_prctl, a);
    if ((int)a[0] == PR_TASK_PERF_EVENTS_ENABLE)
        threads_keep_paused();
    if ((int)a[0] == PR_SET_NAME && result == 0)
        thread_renamed(NULL, (const char *)a[1]);
    return result;
}

static long dispatch(long number, const long *a)
{
    switch (number) {
    case SYS_close:
        return closing_spares((int)a[0]) ? 0 : pass_on(number, a);
    case SYS_close_range:
        return libc_result(closing_range((unsigned)a[0], (unsigned)a[1], (unsigned)a[2]));
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)a[0], (stack_t *)a[1]);
    case SYS_prctl:
        return call_prctl(a);
    case SYS_capset:
    case SYS_setns:
    case SYS_unshare:
        return call_without_ticker(number, a);
    case SYS_seccomp: /* strict mode with flags is another way to ask, and fails */
        before_seccomp((int)a[0] == SECCOMP_SET_MODE_STRICT && (int)a[1] == 0,
                       (int)a[0] == SECCOMP_SET_MODE_FILTER, a[2]);
        return pass_on(number, a);
    case SYS_exit_group:
        depart_by_exit();
        return pass_on(number, a);
    default:
        return pass_on(number, a);
    }
}

/* Like libc's, these read more arguments than the caller may have passed. */
EXPORT long syscall(long number, ...)
{
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return dispatch(number, arguments);
}

EXPORT int prctl(int option, ...)
{
    long arguments[6] = {option};
    va_list list;
    va_start(list, option);
    for (size_t i = 1; i < 5; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    return (int)call_prctl(arguments);
}

EXPORT int capset(void *header, const void *data)
{
    return (int)call_without_ticker(SYS_capset, (long[6]){(long)header, (long)data});
}

EXPORT int unshare(int flags)
{
    return (int)call_without_ticker(SYS_unshare, (long[6]){flags});
}

EXPORT int setns(int fd, int kind)
{
    return (int)call_without_ticker(SYS_setns, (long[6]){fd, kind});
}
