// Lies in a wait that only a fatal signal ends.
#include "../hosts/host.h"

int main(void)
{
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork): its wait is the case
        say("waiting"); // NOLINT(clang-analyzer-unix.Vfork)
        pause();
    }
    return 0;
}
