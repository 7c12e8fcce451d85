#include "tool/base/child.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/syscall.h"
#include "tool/base/witness.h"

/* A program that is over by then costs no witness. */
#define WITNESS_DELAY_NS (10 * NS_PER_MS)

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

/* The tool stops after the program, which may first want to restore the terminal. It does not
 * follow a stop aimed at the program alone, as the matching SIGCONT would not reach it. */
static void follow_stop(const struct child *child, struct chores chores, int number)
{
    if (!child->stop_requested && (number == SIGSTOP || !has_terminal_foreground()))
        return;
    if (chores.step_aside)
        chores.step_aside();
    take_default_action(number);
}

/* Reaps all that have ended, so that no orphan stays a zombie. Returns whether any is left. */
static bool reap(struct child *child, struct chores chores)
{
    pid_t pid, whom = child->adopts_orphans ? -1 : child->pid;
    int status;
    struct rusage rusage;
    while ((pid = wait4(whom, &status, WNOHANG | WUNTRACED, &rusage)) > 0) {
        bool is_program = pid == child->pid && child->wait_status == -1;
        if (WIFSTOPPED(status)) {
            if (is_program)
                follow_stop(child, chores, WSTOPSIG(status));
            continue;
        }
        struct usage usage;
        usage_from_rusage(&usage, &rusage);
        usage_add(&child->usage, &usage);
        if (is_program)
            child->wait_status = status;
    }
    return pid == 0;
}

/* Returns 0 once the time is up. */
static int next_signal(struct child *child, siginfo_t *info, uint64_t due_ns)
{
    sigset_t all;
    sigfillset(&all);
    struct timespec timeout = clock_time_until(due_ns);
    int number = sigtimedwait(&all, info, due_ns == NEVER ? NULL : &timeout);
    if (number > 0)
        sigaddset(&child->signals_seen, number);
    return MAX_OF(number, 0);
}

void child_wait(struct child *child, struct chores chores)
{
    siginfo_t info;
    uint64_t chores_due = 0, witness_due = clock_now_ns() + WITNESS_DELAY_NS;
    while (child->wait_status == -1) {
        uint64_t now = clock_now_ns();
        if (now >= witness_due) {
            witness_start();
            witness_due = NEVER;
        }
        if (now >= chores_due)
            chores_due = chores.tend(chores.context);
        int number = next_signal(child, &info, MIN_OF(chores_due, witness_due));
        if (number == SIGCHLD)
            child->left_running = reap(child, chores);
        else if (number)
            pass_on(child, &info);
    }
    child->wall_ns = clock_now_ns() - child->started_ns;
    witness_stop();
    uint64_t patience_due = clock_now_ns() + child->linger_ns;
    while (child->left_running && next_signal(child, &info, patience_due) == SIGCHLD)
        child->left_running = reap(child, chores);
    while (next_signal(child, &info, 0)) /* what came for the program must not end the tool */
        continue;
    sigaction(SIGCHLD, &child->own_child_action, NULL);
    sigprocmask(SIG_SETMASK, &child->own_mask, NULL);
}

/* vfork, because fork costs a tenth of a short run. Not posix_spawn: it cannot restore an ignored
 * SIGCHLD, and leaves glibc's own signals ignored. The tool has no handler that could run in the
 * child. */
static pid_t spawn(const struct child *child, volatile int *exec_error)
{
    // NOLINTBEGIN(clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        for (int fd = 0; child->streams && fd <= STDERR_FILENO; fd++)
            dup2(child->streams[fd], fd);
        sigaction(SIGCHLD, &child->own_child_action, NULL);
        sigprocmask(SIG_SETMASK, child->mask, NULL);
        execvpe(child->path, child->argv, child->environment); /* knows scripts without #! */
        *exec_error = errno;
        _exit(EXIT_NOT_EXECUTABLE);
    }
    // NOLINTEND(clang-analyzer-unix.Vfork)
    return pid;
}

bool child_start(struct child *child)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &child->own_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->own_child_action);
    /* Children that a shell left to this process before its exec would pass for the program's. */
    siginfo_t info;
    child->adopts_orphans = child->adopts_orphans &&
                            waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 &&
                            prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    child->wait_status = -1;
    child->started_ns = clock_now_ns();
    child->pid = spawn(child, &child->exec_error);
    return child->pid > 0;
}

void child_raise_endings(const struct child *child)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (sigismember(&child->signals_seen, endings[i]))
            raise(endings[i]);
}

int child_mirror_status(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* pcrun's core would replace the program's */
    take_default_action(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}
