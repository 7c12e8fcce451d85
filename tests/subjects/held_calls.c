// A preload to follow the shim. It lets the program hold a thread where the shim has done its part
// of a way out, and the kernel has yet to hear of it.
#include "../hosts/host.h"
#include <dlfcn.h>

void (*before_the_kernel)(void);

static void hold(void)
{
    if (before_the_kernel)
        before_the_kernel();
}

int execve(const char *path, char *const argv[], char *const environment[])
{
    hold();
    return ((__typeof__(&execve))dlsym(RTLD_NEXT, "execve"))(path, argv, environment);
}

int daemon(int keep_folder, int keep_streams)
{
    hold();
    return ((__typeof__(&daemon))dlsym(RTLD_NEXT, "daemon"))(keep_folder, keep_streams);
}

void _exit(int status)
{
    hold();
    ((__typeof__(&_exit))dlsym(RTLD_NEXT, "_exit"))(status);
    __builtin_unreachable();
}
