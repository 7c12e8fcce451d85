// Says "ready", then one line for each signal that it gets. Ends half a second after the first
// SIGINT or SIGTERM, so that a duplicate has time to arrive.
#include "../hosts/host.h"

int main(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    for (const int *number = (int[]){SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGCONT, 0}; *number;
         number++)
        sigaddset(&wanted, *number);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    usleep(200000);
    say("ready");
    struct timespec patience = {.tv_sec = 60};
    for (int number; (number = sigtimedwait(&wanted, NULL, &patience)) > 0 || errno == EINTR;) {
        if (number > 0)
            say("got %s", sigabbrev_np(number));
        if (number == SIGINT || number == SIGTERM)
            patience = (struct timespec){.tv_nsec = 500000000};
    }
    return 0;
}
