#include "sys/helper.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/env.h"
#include "sys/lock.h"
#include "sys/syscall.h"

/* The first child of a new pid namespace is its init, and its end would close the namespace. */
static bool next_child_is_init(void)
{
    char link[32];
    return sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid_for_children", link,
                    sizeof link) == -ENOENT &&
           sys_call(SYS_faccessat, AT_FDCWD, "/proc/self/ns/cgroup", F_OK) == 0;
}

/* valgrind aborts on a clone that shares more than vfork does and less than a thread. */
static bool is_under_valgrind(void)
{
    return env_preloads(environ, "vgpreload");
}

/* The child runs on the caller's stack, below this frame, as after vfork. With no exit signal,
 * neither SIGCHLD nor the host's wait shows it. */
__attribute__((noinline)) static long start(long flags, void (*work)(void *), void *context)
{
    long child = sys_call(SYS_clone, flags | CLONE_UNTRACED);
    if (child == 0) {
        work(context);
        for (;;)
            sys_call(SYS_exit_group, 0);
    }
    return child;
}

int helper_run(enum helper_kind kind, void (*work)(void *), void *context)
{
    if (next_child_is_init() || (kind == HELPER_WITHIN && is_under_valgrind()))
        return -EPERM;
    uint64_t mask = signals_block_all();
    long child =
        start(kind == HELPER_WITHIN ? CLONE_VM | CLONE_FILES | CLONE_VFORK : 0, work, context);
    int status = 0;
    if (child > 0)
        sys_call(SYS_wait4, child, &status, __WCLONE, NULL);
    signals_restore(mask);
    return child < 0 ? (int)child : status;
}
