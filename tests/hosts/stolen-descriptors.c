// A program puts its own file on every descriptor that it finds open.
#include "host.h"

int main(void)
{
    name_self("w-main");
    park_worker("w-alive");
    touch(PAGES);
    int file = make_file(0);
    for (int fd = file + 1; fd < sysconf(_SC_OPEN_MAX) && fd < 100000; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            MUST(dup2(file, fd) == fd);
    run_worker("w-after");
    execl("/", "directory", (char *)NULL);
    show_file(file);
    expect("w-main", PAGES);
    return 0;
}
