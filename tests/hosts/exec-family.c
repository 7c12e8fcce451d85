// A program goes through every exec call in turn, and works before each.
#include "host.h"

int main(int argc, char **argv)
{
    int step = argc > 1 ? argv[1][0] - '0' : 0;
    char name[16], next[] = {(char)('1' + step), 0}, *path = self_path();
    char *args[] = {argv[0], next, NULL};
    int variables = 0;
    for (char **entry = environ; *entry; entry++)
        variables += strncmp(*entry, "PCSHIM_HANDOVER", 15) == 0;
    snprintf(name, sizeof name, "w-step%d", step);
    say("step %d sees %d foreign variables", step, variables);
    work(name, PAGES + 500 * step);
    switch (step) {
    case 0:
        return execl(path, argv[0], next, (char *)NULL);
    case 1:
        return execle(path, argv[0], next, (char *)NULL, environ);
    case 2:
        return execlp(path, argv[0], next, (char *)NULL);
    case 3:
        return execv(path, args);
    case 4:
        return execve(path, args, environ);
    case 5:
        return execvp(path, args);
    case 6:
        return execvpe(path, args, environ);
    case 7:
        return fexecve(open(path, O_RDONLY | O_CLOEXEC), args, environ);
    case 8:
        return execveat(AT_FDCWD, path, args, environ, 0);
    default:
        return 0;
    }
}
