// A service detaches with daemon(), whose parent leaves through no public exit call.
#include "host.h"

int main(void)
{
    park_worker("w-alive");
    work("w-launcher", 3000);
    MUST(daemon(0, 1) == 0);
    alarm(10);
    work("w-daemon", 4000);
    return 0;
}
