// usage: signal_stack BYTES HOW   Does known work, and leaves with a signal stack of that size,
// under which lies a guard page. HOW is default (SIGTERM), syscall (the same, without libc's
// sigaltstack), or what a handler on that stack does: exit, exec or fork (status 7), raise
// (SIGTERM), once (it returns, and the next SIGTERM has the default action).
#include "../hosts/host.h"
#include <sys/syscall.h>

static char how;

static void on_signal(int number)
{
    static char *const argv[] = {"sh", "-c", "exit 7", NULL};
    if (how == 'i')
        _exit(7);
    if (how == 'e')
        execve("/bin/sh", argv, environ);
    int status;
    if (how == 'f' && (fork() == 0 || wait(&status) < 0 || status == 7 << 8))
        _exit(7);
    if (how == 'r')
        raise(SIGTERM);
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    size_t size = strtoul(argv[1], NULL, 10), page = (size_t)getpagesize();
    char *area =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(area != MAP_FAILED && mprotect(area, page, PROT_NONE) == 0);
    stack_t stack = {.ss_sp = area + page, .ss_size = size};
    MUST((argv[2][0] == 's' ? syscall(SYS_sigaltstack, &stack, NULL) : sigaltstack(&stack, NULL)) ==
         0);
    park_worker("alive");
    how = strcmp(argv[2], "exit") == 0 ? 'i' : argv[2][0];
    if (how != 'd' && how != 's') {
        int number = how == 'o' ? SIGTERM : SIGUSR1;
        struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
        MUST(sigaction(number, &action, NULL) == 0);
        raise(number);
    }
    raise(SIGTERM);
    return 0;
}
