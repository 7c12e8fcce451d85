#include "tool/base/child.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/syscall.h"
#include "tool/base/witness.h"

/* The witness starts this late, so that a short run does not pay for it. */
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
    bool went_to_group = witness_pid() ? witness_also_got(number) : info->si_code == SI_KERNEL;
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

/* The pid of the next child that has ended or stopped; 0 if none has yet; -1 if none is left. */
static pid_t wait_for_next(const struct child *child, struct chores chores, int *status,
                           struct rusage *rusage)
{
    siginfo_t info = {0};
    if (sys_call(SYS_waitid, child->adopts_orphans ? P_ALL : P_PID, child->pid, &info,
                 WEXITED | WSTOPPED | WNOHANG | WNOWAIT, rusage) != 0) /* libc's has no rusage */
        return -1;
    if (info.si_pid && info.si_code != CLD_STOPPED && chores.before_reaping)
        chores.before_reaping(info.si_pid, info.si_code != CLD_EXITED,
                              (uint64_t)rusage->ru_maxrss * 1024);
    return info.si_pid ? wait4(info.si_pid, status, WNOHANG | WUNTRACED, rusage) : 0;
}

/* Reaps all that have ended, so that no orphan stays a zombie. Returns whether any is left. */
static bool reap(struct child *child, struct chores chores)
{
    pid_t pid;
    int status;
    struct rusage rusage;
    while ((pid = wait_for_next(child, chores, &status, &rusage)) > 0) {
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

/* Returns 0 once the time is up, or fd is readable. */
static int next_signal(struct child *child, siginfo_t *info, int fd, uint64_t due_ns)
{
    sigset_t all;
    sigfillset(&all);
    int number = wait_for_signal(&all, info, fd, due_ns);
    if (number)
        sigaddset(&child->signals_seen, number);
    return number;
}

/* Waits for the program's orphans. Any signal but SIGCHLD ends the wait. */
static void linger(struct child *child, struct chores chores)
{
    siginfo_t info;
    uint64_t patience_due = clock_now_ns() + child->linger_ns;
    while (child->left_running && clock_now_ns() < patience_due) {
        uint64_t chores_due = chores.tend ? chores.tend(chores.context) : NEVER;
        int number = next_signal(child, &info, chores.fd, MIN_OF(chores_due, patience_due));
        if (number == SIGCHLD)
            child->left_running = reap(child, chores);
        else if (number)
            return;
    }
}

void child_wait(struct child *child, struct chores chores)
{
    siginfo_t info;
    uint64_t witness_due = clock_now_ns() + WITNESS_DELAY_NS;
    while (child->wait_status == -1) {
        uint64_t now = clock_now_ns();
        if (now >= witness_due) {
            witness_start();
            witness_due = NEVER;
        }
        uint64_t chores_due = chores.tend ? chores.tend(chores.context) : NEVER;
        int number = next_signal(child, &info, chores.fd, MIN_OF(chores_due, witness_due));
        if (number == SIGCHLD)
            child->left_running = reap(child, chores);
        else if (number)
            pass_on(child, &info);
    }
    child->wall_ns = clock_now_ns() - child->started_ns;
    witness_stop();
    linger(child, chores);
    while (next_signal(child, &info, 0, 0)) /* what came for the program must not end the tool */
        continue;
    sigaction(SIGCHLD, &child->own_child_action, NULL);
    sigprocmask(SIG_SETMASK, &child->own_mask, NULL);
}

__attribute__((noinline)) static _Noreturn void become_program(struct child *child)
{
    if (child->before_exec)
        child->before_exec();
    for (int fd = 0; child->streams && fd <= STDERR_FILENO; fd++)
        dup2(child->streams[fd], fd);
    sigaction(SIGCHLD, &child->own_child_action, NULL);
    sigprocmask(SIG_SETMASK, child->mask, NULL);
    execvpe(child->path, child->argv, child->environment); /* knows scripts without #! */
    child->exec_error = errno;
    _exit(EXIT_NOT_EXECUTABLE);
}

/* As vfork, because fork costs a tenth of a short run. Not posix_spawn: it cannot restore an
 * ignored SIGCHLD, and leaves glibc's own signals ignored. The tool has no handler that could run
 * in the child, which runs on the stack below this frame. */
__attribute__((noinline)) static pid_t spawn(struct child *child)
{
    long pid = sys_call(SYS_clone,
                        CLONE_VM | CLONE_VFORK | SIGCHLD | (child->before_exec ? CLONE_FILES : 0));
    if (pid == 0)
        become_program(child);
    if (pid < 0)
        errno = (int)-pid;
    return (pid_t)pid;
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
    child->pid = spawn(child);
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
