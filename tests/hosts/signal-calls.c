// Every old way to set a disposition shows the same results.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include "host.h"

static void handler(int number)
{
}

static void show(const char *call, sighandler_t previous)
{
    struct sigaction now;
    sigaction(SIGHUP, NULL, &now);
    say("%s: was %ld, is %ld, flags %#x, masks itself %d", call,
        previous == handler ? 9 : (long)previous,
        now.sa_handler == handler ? 9 : (long)now.sa_handler,
        now.sa_flags & (SA_RESTART | SA_RESETHAND | SA_NODEFER | SA_SIGINFO | SA_ONSTACK),
        sigismember(&now.sa_mask, SIGHUP));
}

int main(void)
{
    signal(SIGHUP, SIG_DFL);
    show("sysv_signal", sysv_signal(SIGHUP, handler));
    raise(SIGHUP);
    show("signal", signal(SIGHUP, handler));
    show("signal again", signal(SIGHUP, SIG_DFL));
    show("siginterrupt", siginterrupt(SIGHUP, 1) ? SIG_ERR : SIG_DFL);
    show("signal, interrupting", signal(SIGHUP, handler));
    show("sigset", sigset(SIGHUP, SIG_DFL));
    show("sigset hold", sigset(SIGHUP, SIG_HOLD));
    show("sigset again", sigset(SIGHUP, SIG_DFL));
    show("sigignore", sigignore(SIGHUP) ? SIG_ERR : SIG_DFL);
    work("w-main", PAGES);
    return 0;
}
