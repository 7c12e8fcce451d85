// 1,500 live threads under "ulimit -n 1024", beside 700 files used with select().
// The crowd has no expect lines: there are not enough descriptors to count it.
#include "host.h"
#include <sys/select.h>

enum {
    THREADS = 1500,
    FILES = 700
};
static pthread_barrier_t barrier;

static void *member(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(void)
{
    static pthread_t crowd[THREADS];
    pthread_attr_t attr;
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}) == 0);
    park_worker("w-early");
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 256 * 1024);
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&crowd[i], &attr, member, NULL) == 0);
    pthread_barrier_wait(&barrier);

    fd_set files;
    FD_ZERO(&files);
    for (int i = 0; i < FILES; i++) {
        int fd = open("/dev/null", O_RDONLY);
        MUST(fd >= 0 && fd < FD_SETSIZE);
        FD_SET(fd, &files);
    }
    say("ready %d", select(FD_SETSIZE, &files, NULL, NULL, &(struct timeval){0}));
    say("limit %ld", sysconf(_SC_OPEN_MAX));

    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        join(crowd[i]);
    run_worker("w-late");
    return 0;
}
