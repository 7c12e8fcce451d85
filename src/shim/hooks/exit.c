/* exit.c: the calls that end a process. exit and quick_exit flush in handlers (see start.c). */
#include <stdlib.h>
#include <unistd.h>

#include "shim/core/departure.h"
#include "shim/core/next.h"
#include "sys/syscall.h"

/* A library's constructor may call this before ours has put the handler in place. */
EXPORT void exit(int status)
{
    if (shim_phase() == PHASE_UNSTARTED)
        shim_enter();
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    depart_by_exit();
    if (NEXT_IF_KNOWN(_exit))
        NEXT_IF_KNOWN(_exit)(status);
    for (;;)
        sys_call(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
