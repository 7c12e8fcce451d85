// usage: resources STEP...   Does each step in turn. Sizes are in MiB.
//   peak:N  touches and frees       hold:N, drop  the same in two steps     child:N  a child's peak
//   write:N, read:N, idle, pin:CPU  a thread of that name does it, and ends a little later
//   stay:CPU  one that never ends   regions:N  each reads 7 bytes           title:TEXT  as ps shows
//   nap:MS  kill  exec (with the steps that follow)
#include "../hosts/host.h"
#include "pcshim.h"
#include <sched.h>
#include <stdbool.h>

enum { MIB = 1 << 20 };

static char block[MIB];

static bool is(const char *step, const char *kind)
{
    return strcspn(step, ":") == strlen(kind) && strncmp(step, kind, strlen(kind)) == 0;
}

static int amount_of(const char *step)
{
    return strchr(step, ':') ? (int)strtol(strchr(step, ':') + 1, NULL, 10) : 0;
}

static void *in_thread(void *step)
{
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(step, ":"), (char *)step);
    name_self(name);
    int amount = amount_of(step), fd = open("data", O_RDWR | O_CREAT, 0644);
    for (int i = 0; i < amount && (is(step, "write") || is(step, "read")); i++)
        MUST((is(step, "write") ? write(fd, block, MIB) : read(fd, block, MIB)) == MIB);
    if (is(step, "pin") || is(step, "stay")) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(amount, &cpus);
        MUST(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    }
    usleep(200000); // for a watcher to see
    while (is(step, "stay"))
        pause();
    return NULL;
}

static void read_in_regions(int count)
{
    int fd = open("/dev/zero", O_RDONLY);
    while (count-- > 0) {
        pcshim_region_begin("read");
        MUST(read(fd, block, 7) == 7);
        pcshim_region_end("read");
    }
}

static void set_title(char **argv, const char *text)
{
    char *title = strdup(text), **last = argv;
    while (last[1])
        last++;
    size_t room = (size_t)(*last + strlen(*last) - *argv);
    strncpy(*argv, title, room);
    free(title);
}

int main(int argc, char **argv)
{
    void *held = NULL;
    size_t size = 0;
    for (int i = 1; i < argc; i++) {
        char *step = argv[i], peak[32];
        if (is(step, "peak") || is(step, "hold")) {
            size = (size_t)amount_of(step) * MIB;
            held = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        }
        if (is(step, "peak") || is(step, "drop")) {
            munmap(held, size);
        } else if (is(step, "child")) {
            snprintf(peak, sizeof peak, "peak:%d", amount_of(step));
            if (fork() == 0)
                execl(self_path(), argv[0], peak, NULL);
            wait(NULL);
        } else if (is(step, "stay")) {
            start(in_thread, step);
        } else if (is(step, "regions")) {
            read_in_regions(amount_of(step));
        } else if (is(step, "title")) {
            set_title(argv, step + strlen("title:"));
            return usleep(200000);
        } else if (is(step, "nap")) {
            usleep(1000 * amount_of(step));
        } else if (is(step, "kill")) {
            raise(SIGKILL);
        } else if (is(step, "exec")) {
            argv[i] = argv[0];
            execv(self_path(), argv + i);
        } else if (!is(step, "hold")) {
            join(start(in_thread, step));
        }
    }
    return 0;
}
