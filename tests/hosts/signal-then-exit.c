// Children signal one of their threads and leave at once. A default action wins that race; a signal
// that is blocked, awaited or handled does not change the status.
#include "host.h"

#include <sched.h>
#include <sys/syscall.h>

enum target { DEFAULT, BLOCKS, AWAITS, HANDLES, TARGETS };
enum way { EXIT, RAW_EXIT, QUICK_EXIT, EXIT_GROUP, EXEC, WAYS };

static gate ready;

static void on_signal(int number)
{
    (void)number;
}

static void *be_target(void *kind)
{
    enum target target = *(const enum target *)kind;
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    if (target == BLOCKS || target == AWAITS)
        pthread_sigmask(SIG_BLOCK, &term, NULL);
    if (target == HANDLES)
        signal(SIGTERM, on_signal);
    // On a shared CPU, a batch thread that wakes up lets the sender go on.
    MUST(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    open_gate(&ready);
    if (target == AWAITS)
        sigwaitinfo(&term, NULL);
    for (;;)
        pause();
    return NULL;
}

static void race(enum target target, enum way way)
{
    char name[16];
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t thread = start(be_target, &target);
    pass_gate(&ready);
    snprintf(name, sizeof name, "w-%d-%d", target, way);
    work(name, PAGES);
    usleep(1000);                  // for a fresh time slice
    pthread_kill(thread, SIGTERM); // NOLINT(bugprone-bad-signal-to-kill-thread): that is the case
    if (way == RAW_EXIT)
        _exit(0);
    if (way == QUICK_EXIT)
        quick_exit(0);
    if (way == EXIT_GROUP)
        syscall(SYS_exit_group, 0);
    if (way == EXEC)
        execl("/bin/true", "true", (char *)NULL);
    exit(0);
}

int main(void)
{
    for (int i = 0; i < TARGETS * WAYS; i++) {
        pid_t child = fork();
        if (child == 0)
            race(i / WAYS, i % WAYS);
        say("target %d, way %d: %#x", i / WAYS, i % WAYS, wait_status(child));
    }
    return 0;
}
