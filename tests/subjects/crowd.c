// usage: crowd THREADS [BRIEF]   They all live at once, and each touches 20 fresh pages. Then it
// says what a program could notice of the descriptors that counting them takes. BRIEF more come and
// go.
#include "../hosts/host.h"

static pthread_barrier_t barrier;
static volatile sig_atomic_t children_heard_of;

static void *member(void *unused)
{
    name_self("member");
    touch(20);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *brief(void *unused)
{
    return unused;
}

static void count_child(int unused)
{
    children_heard_of++;
}

int main(int argc, char **argv)
{
    int count = (int)strtol(argv[1], NULL, 10);
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 * 1024);
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    signal(SIGCHLD, count_child);
    for (int i = 0; i < count; i++)
        MUST(pthread_create(&threads[i], &small, member, NULL) == 0);
    pthread_barrier_wait(&barrier);
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--)
        join(start(brief, NULL));

    int last = 2;
    while (last < 700 && open("/dev/null", O_RDONLY) == last + 1)
        last++;
    say("limit %ld, own numbers up to %d", sysconf(_SC_OPEN_MAX), last);
    say("%d SIGCHLD, wait gives %d", children_heard_of, waitpid(-1, NULL, WNOHANG | __WALL));

    pthread_barrier_wait(&barrier);
    for (int i = 0; i < count; i++)
        join(threads[i]);
    free(threads);
    return 0;
}
