/* Counts how often open fails to return the lowest free descriptor, on which daemons and shells
 * rely. A forked child then counts the files of its parent's threads that it holds. */
#include "../hosts/host.h"
#include <glob.h>
#include <time.h>

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static int files_under(const char *folder)
{
    glob_t links;
    int count = 0;
    MUST(glob("/proc/self/fd/*", 0, NULL, &links) == 0);
    for (size_t i = 0; i < links.gl_pathc; i++) {
        char target[PATH_MAX] = "";
        count += readlink(links.gl_pathv[i], target, sizeof target - 1) > 0 &&
                 strncmp(target, folder, strlen(folder)) == 0;
    }
    globfree(&links);
    return count;
}

int main(void)
{
    int surprises = 0;
    for (long long end = now_ms() + 500; now_ms() < end;) {
        int fd = open("/dev/null", O_RDONLY);
        surprises += fd != 3;
        close(fd);
    }
    say("%d surprises", surprises);
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d/", getpid());
    pid_t child = fork();
    if (child)
        return wait_status(child);
    say("%d inherited", files_under(folder));
    return 0;
}
