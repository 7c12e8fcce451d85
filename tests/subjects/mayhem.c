// usage: mayhem SEED ROUNDS
// Each round is a process in which threads, forks, execs and signals race with a random way out.
// Before that way out, marked threads finish known work; each must have a row. Prints their count.
#include "../hosts/host.h"
#include <stdbool.h>
#include <stdint.h>

enum { MARKED = 3, MARKED_PAGES = 64, NOISY = 3, WAYS_OUT = 8, CHILD_STATUS = 9 };

static uint64_t seed;
static pthread_t main_thread;

static unsigned below(uint64_t *state, unsigned limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 33) % limit;
}

static void *nothing(void *unused)
{
    return unused;
}

static void *marked(void *done)
{
    name_self("marked");
    touch(MARKED_PAGES);
    while (done) { // this one is still alive at the end
        __atomic_store_n((int *)done, 1, __ATOMIC_SEQ_CST);
        pause();
    }
    return NULL;
}

static void on_signal(int number)
{
    if (number == SIGUSR2)
        _exit(0);
}

static void fork_one(uint64_t *state)
{
    unsigned kind = below(state, 4);
    pid_t child = fork();
    if (child == 0) {
        if (kind == 0)
            execl("/bin/sh", "sh", "-c", "exit 9", (char *)NULL);
        if (kind == 1)
            join(start(nothing, NULL));
        _exit(CHILD_STATUS);
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    MUST(child < 0 || status == CHILD_STATUS << 8);
}

static void *noise(void *start_state)
{
    uint64_t state = (uintptr_t)start_state;
    for (pthread_t thread;;) {
        unsigned action = below(&state, 12);
        if (action == 0)
            fork_one(&state);
        else if (action == 1)
            execl("/", "directory", (char *)NULL);
        else if (action < 4)
            pthread_kill(main_thread, SIGWINCH);
        else if (pthread_create(&thread, NULL, nothing, NULL) == 0) // fails during an exec
            action % 2 ? pthread_join(thread, NULL) : pthread_detach(thread);
    }
    return NULL;
}

static void *leave(void *way)
{
    switch ((uintptr_t)way) {
    case 0:
        exit(0);
    case 1:
        _exit(0);
    case 2:
        quick_exit(0);
    case 3:
        execl("/bin/true", "true", (char *)NULL);
        break;
    case 4:
        pthread_kill(main_thread, SIGUSR2);
        break;
    default:
        kill(getpid(), (int[]){SIGTERM, SIGINT, SIGHUP}[(uintptr_t)way - 5]);
    }
    for (;;)
        pause();
}

static void play_round(unsigned way)
{
    static int alive;
    alarm(60);
    main_thread = pthread_self();
    for (int i = 0; i < NOISY; i++)
        start(noise, (void *)(uintptr_t)below(&seed, UINT32_MAX));
    start(marked, &alive);
    for (int i = 1; i < MARKED; i++)
        join(start(marked, NULL));
    while (!__atomic_load_n(&alive, __ATOMIC_SEQ_CST))
        usleep(100);
    usleep(below(&seed, 300));
    if (below(&seed, 2))
        join(start(leave, (void *)(uintptr_t)way));
    leave((void *)(uintptr_t)way);
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    seed = strtoull(argv[1], NULL, 10);
    long rounds = strtol(argv[2], NULL, 10);
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (long round = 0; round < rounds; round++) {
        unsigned way = below(&seed, WAYS_OUT);
        pid_t child = fork();
        if (child == 0)
            play_round(way);
        int status = wait_status(child);
        if (status != (way < 5 ? 0 : (int[]){SIGTERM, SIGINT, SIGHUP}[way - 5]))
            say("round %ld, way out %u: status %#x", round, way, status);
    }
    say("%ld", rounds * MARKED);
    return 0;
}
