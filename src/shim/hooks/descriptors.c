/* descriptors.c: the usual ways to ask whether a descriptor is open, or to copy it. */
#include <stdarg.h>
#include <unistd.h>

#include "shim/core/closing.h"
#include "shim/core/next.h"
#include "shim/core/shim.h"
#include "sys/syscall.h"

#define FSTAT_HOOK(name, parameters, ...)                         \
    EXPORT int name parameters                                    \
    {                                                             \
        if (closing_spares(fd))                                   \
            return (int)libc_result(-EBADF);                      \
        if (NEXT_IF_KNOWN(name))                                  \
            return NEXT_IF_KNOWN(name)(__VA_ARGS__);              \
        return (int)libc_result(sys_call(SYS_fstat, fd, status)); \
    }

#if __GLIBC_PREREQ(2, 33)
FSTAT_HOOK(fstat, (int fd, struct stat *status), fd, status)
FSTAT_HOOK(fstat64, (int fd, struct stat64 *status), fd, status)
#else
FSTAT_HOOK(__fxstat, (int version, int fd, struct stat *status), version, fd, status)
FSTAT_HOOK(__fxstat64, (int version, int fd, struct stat64 *status), version, fd, status)
#endif

/* bash takes an open close-on-exec descriptor for its own, and puts it back over the script's file.
 * So there ours look closed. Other programs may have found them in /proc, and not expect EBADF. */
extern int shell_compatibility_level __attribute__((weak));

static bool hides_from_bash(int fd)
{
    return &shell_compatibility_level && closing_spares(fd);
}

/* It came with glibc 2.28, and on 64 bits is fcntl by another name. */
EXPORT int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));

EXPORT int fcntl(int fd, int command, ...)
{
    va_list list;
    va_start(list, command);
    long argument = va_arg(list, long);
    va_end(list);
    if (hides_from_bash(fd))
        return (int)libc_result(-EBADF);
    if (NEXT_IF_KNOWN(fcntl))
        return NEXT_IF_KNOWN(fcntl)(fd, command, argument);
    return (int)libc_result(sys_call(SYS_fcntl, fd, command, argument));
}

static int pass_on_dup2(int fd, int target)
{
    if (NEXT_IF_KNOWN(dup2))
        return NEXT_IF_KNOWN(dup2)(fd, target);
    if (fd == target) /* which dup3 refuses */
        return fcntl(fd, F_GETFD) < 0 ? -1 : target;
    return (int)libc_result(sys_call(SYS_dup3, fd, target, 0));
}

/* A copy of stderr on the number of our own copy would pass the check of identity. */
EXPORT int dup2(int fd, int target)
{
    if (hides_from_bash(fd))
        return (int)libc_result(-EBADF);
    int result = pass_on_dup2(fd, target);
    if (result >= 0 && fd != target && closing_spares(target) && shim_owns_process())
        kept_band_give_up(target);
    return result;
}
