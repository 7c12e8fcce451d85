/* usage: outlive fork|daemon|exec|raw-exit
 * Sleeps for 0.3 s on each side of that step. */
#include "../hosts/host.h"
#include <dlfcn.h>
#include <sys/syscall.h>

static void leave_unseen(void)
{
    say("done");
    /* Within libc, where no hook sees it. */
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    long (*raw)(long, ...) = (long (*)(long, ...))dlsym(libc, "syscall");
    raw(SYS_exit, 0);
}

int main(int argc, char **argv)
{
    const char *step = argc > 1 ? argv[1] : "";
    usleep(300000);
    if (strcmp(step, "raw-exit") == 0)
        leave_unseen();
    if (strcmp(step, "exec") == 0)
        execl(self_path(), "outlive", (char *)NULL);
    if (strcmp(step, "daemon") == 0)
        MUST(daemon(0, 1) == 0);
    pid_t child = strcmp(step, "fork") == 0 ? fork() : 0;
    if (child)
        return wait_status(child);
    if (*step) {
        name_self("after");
        usleep(300000);
    }
    say("done");
    return 0;
}
