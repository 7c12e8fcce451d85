// A server changes user and folder, and then starts threads and children.
#include "host.h"

int main(void)
{
    park_worker("w-privileged");
    MUST(chdir("/") == 0 && (getuid() != 0 || (setgid(65534) == 0 && setuid(65534) == 0)));
    run_worker("w-dropped");
    pid_t child = fork();
    work(child ? "w-main" : "w-child", PAGES);
    if (child)
        say("child: %#x", wait_status(child));
    return 0;
}
