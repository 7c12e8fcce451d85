// Children come from vfork, which shares the parent's memory, and from posix_spawn.
#include "host.h"
#include <spawn.h>

// NOLINTBEGIN(clang-analyzer-unix.Vfork): what real programs do in a vfork child is the point
static void run_with_vfork(const char *path, char *name)
{
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        execl(path, "child", name, (char *)NULL);
        _exit(7);
    }
    say("%s: %#x", name, wait_status(child));
}
// NOLINTEND(clang-analyzer-unix.Vfork)

int main(int argc, char **argv)
{
    if (argc > 1) {
        work(argv[1], 3000);
        return 0;
    }
    name_self("w-main");
    park_worker("w-alive");
    touch(PAGES);
    run_with_vfork(self_path(), "w-vforked");
    run_with_vfork("/no/such/program", "missing");
    pid_t child;
    MUST(
        !posix_spawn(&child, self_path(), NULL, NULL, (char *[]){"x", "w-spawned", NULL}, environ));
    say("spawned: %#x", wait_status(child));
    touch(PAGES);
    expect("w-main", 2 * PAGES);
    return 0;
}
