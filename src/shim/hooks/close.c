/* close.c: the calls that close descriptors. */
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "shim/core/closing.h"
#include "shim/core/next.h"
#include "sys/syscall.h"

/* They came with glibc 2.34. */
EXPORT int close_range(unsigned first, unsigned last, int flags);
EXPORT void closefrom(int first);

/* Success, not EBADF: a host that found the number in /proc may treat EBADF as its own bug. */
EXPORT int close(int fd)
{
    if (closing_spares(fd))
        return 0;
    return NEXT_IF_KNOWN(close) ? NEXT_IF_KNOWN(close)(fd) : (int)libc_result(sys_close(fd));
}

int close_range(unsigned first, unsigned last, int flags)
{
    return (int)libc_result(closing_range(first, last, (unsigned)flags));
}

void closefrom(int first)
{
    first = MAX_OF(first, 0);
    if (closing_range((unsigned)first, UINT_MAX, 0) == 0)
        return;
    struct rlimit limit = {.rlim_max = 1024}; /* before Linux 5.9 */
    sys_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (int fd = first; (rlim_t)fd < MIN_OF(limit.rlim_max, 1U << 20); fd++)
        if (!closing_spares(fd))
            sys_close(fd);
}
