// usage: ways_out FIRST SECOND   Forces two ways out to meet. Needs held_calls.c in LD_PRELOAD.
// One thread takes the first, and is held just before the kernel. Then "late" does known work and
// takes the second. Once that waits or is held too, the first goes on.
//   exit  exec  daemon   succeed; the statuses are 11 and 12 (exit), 21 and 22 (exec), and 0
//   miss                 an exec that fails; as the second way it is followed by an exit
//   signal               SIGTERM to the caller
// Only first:
//   jump     out of an exec, for good         retry   execs fail for ever
//   stuck    in vfork's wait                  masked  an exec that SIGTERM cannot interrupt
// Only second:
//   overtake an exec that is not held         kill    SIGTERM to the first thread, then an exit
#include "../hosts/host.h"
#include <dlfcn.h>
#include <setjmp.h>
#include <stdbool.h>
#include <sys/syscall.h>

static const char *ways[3];
static __thread int turn;
static gate first_held, first_may_go;
static pthread_t first_thread;
static volatile pid_t second_tid;
static jmp_buf out_of_exec;

static bool is(const char *way)
{
    return strcmp(ways[turn], way) == 0;
}

static void stay(void)
{
    for (;;)
        pause();
}

static void hold(void)
{
    static bool was_held;
    if (turn == 1 && !was_held) {
        was_held = true;
        if (is("jump"))
            longjmp(out_of_exec, 1);
        open_gate(&first_held);
        pass_gate(&first_may_go);
    } else if (turn == 2 && strcmp(ways[1], "exit") == 0 && !is("overtake")) {
        open_gate(&first_may_go);
        stay();
    }
}

static void wait_in_vfork(void)
{
    pid_t parent = getpid();
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork): its wait is the case
        open_gate(&first_held); // NOLINT(clang-analyzer-unix.Vfork)
        while (getppid() == parent)
            usleep(1000);
        syscall(SYS_exit, 0);
    }
}

static int mask_sigterm(int how)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    return pthread_sigmask(how, &term, NULL);
}

static void leave(void)
{
    if (is("exec") || is("overtake"))
        execl("/bin/sh", "sh", "-c", turn == 1 ? "exit 21" : "exit 22", (char *)NULL);
    if (is("masked")) {
        mask_sigterm(SIG_BLOCK);
        execl(self_path(), "ways_out", (char *)NULL);
    }
    if (is("daemon") && daemon(1, 1) == 0)
        syscall(SYS_exit, 0);
    if (is("signal"))
        raise(SIGTERM);
    if (is("kill"))
        pthread_kill(first_thread, SIGTERM); // NOLINT(bugprone-bad-signal-to-kill-thread)
    if (is("stuck"))
        wait_in_vfork();
    if (is("miss") || is("jump") || is("retry"))
        do
            execl("/", "a folder", (char *)NULL);
        while (is("retry"));
    if (turn == 2 || is("exit"))
        _exit(10 + turn);
}

static void *take_first(void *unused)
{
    turn = 1;
    name_self("early");
    touch(PAGES);
    if (setjmp(out_of_exec) == 0)
        leave();
    else
        open_gate(&first_held);
    stay();
    return unused;
}

static void *take_second(void *unused)
{
    turn = 2;
    name_self("late");
    pass_gate(&first_held);
    touch(PAGES);
    second_tid = (pid_t)syscall(SYS_gettid);
    leave();
    return unused;
}

static bool second_waits(void)
{
    char path[64], call[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", second_tid);
    int fd = open(path, O_RDONLY);
    MUST(fd >= 0 && read(fd, call, sizeof call - 1) > 0 && close(fd) == 0);
    return strtol(call, NULL, 10) == SYS_futex;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return mask_sigterm(SIG_UNBLOCK);
    ways[1] = argv[1];
    ways[2] = argv[2];
    *(void (**)(void))dlsym(RTLD_DEFAULT, "before_the_kernel") = hold;
    start(take_second, NULL);
    first_thread = start(take_first, NULL);
    while (!second_tid || !second_waits())
        usleep(200);
    open_gate(&first_may_go);
    stay();
}
