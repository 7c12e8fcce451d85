// A runtime raises its descriptor limit, then runs more threads than the old one had room for.
#include "host.h"

static pthread_barrier_t barrier;

static void *member(void *name)
{
    if (name)
        worker(name);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    enum { THREADS = 100 };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){argc > 1 ? 1024 : 128, limit.rlim_max}));
    if (argc == 1)
        return execl(self_path(), argv[0], "low", (char *)NULL);
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(member, i == THREADS - 1 ? "w-last" : NULL);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    return 0;
}
