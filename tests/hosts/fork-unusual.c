// Children come from calls that run no atfork handler, and from a worker thread.
#include "host.h"
#include <sys/syscall.h>

static void finish(pid_t child, const char *name)
{
    if (child == 0) {
        work(name, 3000);
        _exit(0);
    }
    say("%s: %#x", name, wait_status(child));
}

static void *forker(void *name)
{
    worker(name);
    pid_t child = fork();
    if (child == 0) {
        work("w-thread-child", 3000);
        return NULL; // the child's only thread ends, and the child with it
    }
    say("thread's child: %#x", wait_status(child));
    return NULL;
}

int main(void)
{
    run_worker("w-before");
    name_self("w-main");
    finish(_Fork(), "w-_Fork");
    finish((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), "w-raw-clone");
    join(start(forker, "w-forker"));
    work("w-main", PAGES);
    return 0;
}
