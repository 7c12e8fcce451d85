// Children die of each common signal: by default, after a handler resets it, and after one shot.
#include "host.h"

static void reset_and_raise(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void raise_again(int number)
{
    struct sigaction now;
    sigaction(number, NULL, &now);
    say("after the shot, SIG_DFL: %d", now.sa_handler == SIG_DFL);
    raise(number);
}

static void die(int number, int style)
{
    char name[16];
    int ends[2];
    snprintf(name, sizeof name, "w-%d-%d", number, style);
    work(name, PAGES);
    struct sigaction once = {.sa_handler = raise_again, .sa_flags = SA_RESETHAND};
    if (style == 2)
        sigaction(number, &once, NULL);
    else
        signal(number, style ? reset_and_raise : SIG_DFL);
    MUST(pipe(ends) == 0 && close(ends[0]) == 0);
    MUST(number == SIGPIPE ? write(ends[1], "", 1) : kill(getpid(), number));
    _exit(0);
}

int main(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (int i = 0; i < 4 * 3; i++) {
        pid_t child = fork();
        if (child == 0)
            die(numbers[i / 3], i % 3);
        say("signal %d, style %d: %#x", numbers[i / 3], i % 3, wait_status(child));
    }
    return 0;
}
