// usage: time_shift HOW SECONDS   Works before and after its monotonic clock is shifted. HOW it
// gets into the new time namespace: setns, fork, or exec (from a forked child).
#include "../hosts/host.h"
#include <pcshim.h>
#include <sched.h>
#include <time.h>

enum { NEW_TIME = 0x80 };

static void *spin(void *name)
{
    struct timespec used = {0};
    name_self(name);
    while (used.tv_nsec < 100000000)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return NULL;
}

int main(int argc, char **argv)
{
    pcshim_region_begin("across");
    if (argc == 3) {
        MUST(unshare(NEW_TIME) == 0);
        int offsets = open("/proc/self/timens_offsets", O_WRONLY);
        MUST(dprintf(offsets, "monotonic %s 0", argv[2]) > 0);
        if (strcmp(argv[1], "setns") == 0)
            MUST(setns(open("/proc/self/ns/time_for_children", O_RDONLY), 0) == 0);
        else if (fork() > 0)
            return wait(NULL) < 0;
        if (strcmp(argv[1], "exec") == 0)
            execl(self_path(), argv[0], (char *)NULL);
    }
    join(start(spin, "after"));
    pcshim_region_end("across");
    return 0;
}
