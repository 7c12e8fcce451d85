/* fstat.c: the usual way to ask which descriptors are open. The shim's are not the host's. */
#include "shim/core/closing.h"
#include "shim/core/next.h"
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
