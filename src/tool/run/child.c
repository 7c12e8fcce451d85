#include "tool/run/child.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/syscall.h"
#include "tool/run/witness.h"

/* A program that is over by then costs no witness. */
#define WITNESS_DELAY_NS (10 * NS_PER_MS)

struct child {
    pid_t pid;
    bool stop_requested;
};

static void take_default_action(int number)
{
    sigset_t one, before;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void pass_on(struct child *child, const siginfo_t *info)
{
    int number = info->si_signo;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
        child->stop_requested = number != SIGCONT;
    bool went_to_group = witness_is_there() ? witness_also_got(number) : info->si_code == SI_KERNEL;
    bool is_own = info->si_code <= 0 && (info->si_pid == getpid() || info->si_pid == child->pid);
    if (!is_own && !(went_to_group && getpgid(child->pid) == getpgrp()))
        kill(child->pid, number);
}

static bool has_terminal_foreground(void)
{
    int terminal = sys_open("/dev/tty", O_RDONLY | O_NONBLOCK, 0);
    bool foreground = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
    sys_close(terminal);
    return foreground;
}

/* pcrun stops after the program, which may first want to restore the terminal. It does not follow
 * a stop aimed at the program alone, as the matching SIGCONT would not reach it. */
static void follow_stop(struct run *run, const struct child *child, int number)
{
    if (child->stop_requested || (number != SIGSTOP && has_terminal_foreground())) {
        FEATURES_CALL(stopping, run);
        take_default_action(number);
    }
}

static bool has_ended(struct run *run, const struct child *child)
{
    int status;
    while (wait4(child->pid, &status, WNOHANG | WUNTRACED, &run->usage) == child->pid) {
        run->outcome.wait_status = status;
        if (!WIFSTOPPED(status))
            return true;
        follow_stop(run, child, WSTOPSIG(status));
    }
    return false;
}

static uint64_t due_after(uint64_t now, uint64_t delay_ns)
{
    return delay_ns ? now + delay_ns : UINT64_MAX;
}

static void wait_for_end(struct run *run, const sigset_t *signals)
{
    struct child child = {.pid = run->process.pid};
    uint64_t poll_due = sys_clock_ns(CLOCK_MONOTONIC), witness_due = poll_due + WITNESS_DELAY_NS;
    for (;;) {
        uint64_t now = sys_clock_ns(CLOCK_MONOTONIC);
        if (now >= witness_due) {
            witness_start();
            witness_due = UINT64_MAX;
        }
        if (now >= poll_due)
            poll_due = due_after(now, run_poll_features(run));
        uint64_t due = MIN_OF(poll_due, witness_due);
        struct timespec timeout = timespec_of(growth(sys_clock_ns(CLOCK_MONOTONIC), due));
        siginfo_t info;
        int number = sigtimedwait(signals, &info, due == UINT64_MAX ? NULL : &timeout);
        if (number == SIGCHLD && has_ended(run, &child))
            break;
        if (number > 0 && number != SIGCHLD)
            pass_on(&child, &info);
    }
}

static int explain_failed_exec(const struct run *run, int error)
{
    complain("cannot run %s: %s", run->argv[0],
             error == ENOENT ? "its interpreter or loader is missing" : strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* What came for the program must not end pcrun, but a Ctrl-C from now on may. */
static void reopen_signals(const sigset_t *signals, const sigset_t *mask)
{
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigset_t open = *mask;
    sigaddset(&open, SIGPIPE);
    sigaddset(&open, SIGXFSZ);
    sigaddset(&open, SIGTERM); /* a launcher's second one; the table takes only a moment */
    sigaddset(&open, SIGHUP);
    sigprocmask(SIG_SETMASK, &open, NULL);
}

/* vfork, because fork costs a tenth of a short run. Not posix_spawn: it cannot restore an ignored
 * SIGCHLD, and leaves glibc's own signals ignored. pcrun has no handler that could run in the
 * child. */
static pid_t spawn(const struct run *run, const sigset_t *mask, const struct sigaction *on_child,
                   volatile int *exec_error)
{
    // NOLINTBEGIN(clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        sigaction(SIGCHLD, on_child, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvpe(run->program_path, run->argv, run->environment); /* knows scripts without #! */
        *exec_error = errno;
        _exit(EXIT_NOT_EXECUTABLE);
    }
    // NOLINTEND(clang-analyzer-unix.Vfork)
    return pid;
}

int child_run(struct run *run)
{
    sigset_t signals, mask;
    struct sigaction on_child;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);

    uint64_t start = sys_clock_ns(CLOCK_MONOTONIC);
    volatile int exec_error = 0;
    pid_t pid = spawn(run, &mask, &on_child, &exec_error);
    if (pid < 0) {
        complain("cannot start %s: %s", run->argv[0], strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    identity_set_process(&run->process, pid, getpid(), run->started_unix_ns);
    wait_for_end(run, &signals);
    run->outcome.wall_ns = sys_clock_ns(CLOCK_MONOTONIC) - start;
    witness_stop();
    reopen_signals(&signals, &mask);

    struct usage usage;
    usage_from_rusage(&usage, &run->usage);
    run->outcome.cpu_ns = usage.cpu_ns;
    return exec_error ? explain_failed_exec(run, exec_error) : 0;
}

int child_mirror_status(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* pcrun's core would replace the program's */
    take_default_action(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}
