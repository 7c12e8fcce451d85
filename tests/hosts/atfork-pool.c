// A pool starts its thread again in each child, from an atfork handler.
#include "host.h"

static void restart_pool(void)
{
    run_worker("w-restarted");
}

int main(void)
{
    MUST(pthread_atfork(NULL, NULL, restart_pool) == 0);
    pid_t child = fork();
    work(child ? "w-parent" : "w-child", PAGES);
    if (child)
        say("child: %#x", wait_status(child));
    return 0;
}
