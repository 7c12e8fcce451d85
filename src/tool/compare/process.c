#include "tool/compare/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/syscall.h"
#include "tool/command.h"

void processes_begin(struct processes *processes, uint64_t total, bool show_output)
{
    *processes = (struct processes){.show_output = show_output, .log_fd = -1};
    progress_start(&processes->progress, "", show_output ? 0 : total);
    sigemptyset(&processes->awaited);
    sigaddset(&processes->awaited, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&processes->awaited, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &processes->awaited, &processes->mask_before);
}

/* Even shown output stays off stdout, which is the comparison's. */
static _Noreturn void become(const struct processes *processes, const char *path, char *const *argv)
{
    int nothing = sys_open("/dev/null", O_RDWR, 0);
    dup2(nothing, STDIN_FILENO);
    dup2(processes->show_output ? STDERR_FILENO : nothing, STDOUT_FILENO);
    if (processes->log_fd >= 0)
        dup2(processes->log_fd, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &processes->mask_before, NULL);
    execv(path, argv);
    complain("cannot run %s: %s", path, strerror(errno));
    _exit(127);
}

static int wait_for(struct processes *processes, pid_t pid)
{
    int status = 0;
    struct timespec redraw = timespec_of(250 * NS_PER_MS);
    while (waitpid(pid, &status, WNOHANG) == 0) {
        progress_update(&processes->progress, processes->done);
        siginfo_t info;
        int number =
            sigtimedwait(&processes->awaited, &info, processes->progress.enabled ? &redraw : NULL);
        if (number <= 0 || number == SIGCHLD)
            continue;
        processes->interruption = number;
        if (info.si_code != SI_KERNEL) /* a terminal has sent it to the command too */
            kill(pid, number);
    }
    return status;
}

static void show_end_of_log(int fd)
{
    char tail[2048];
    off_t start = MAX_OF(lseek(fd, 0, SEEK_END) - (off_t)sizeof tail + 1, 0);
    ssize_t length = pread(fd, tail, sizeof tail - 1, start);
    tail[MAX_OF(length, 0)] = '\0';
    char *rest = start && strchr(tail, '\n') ? strchr(tail, '\n') : tail;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            complain("| %s", line);
}

bool processes_run(struct processes *processes, const char *path, char *const *argv,
                   const char *title)
{
    FILE *log = processes->show_output ? NULL : tmpfile();
    processes->log_fd = log ? fileno(log) : -1;
    if (log)
        fcntl(processes->log_fd, F_SETFD, FD_CLOEXEC);
    pid_t pid = fork();
    if (pid == 0)
        become(processes, path, argv);
    int error = errno, status = pid < 0 ? -1 : wait_for(processes, pid);
    if (status && !processes->interruption) {
        progress_clear(&processes->progress);
        if (pid < 0)
            complain("cannot start %s: %s", title, strerror(error));
        else if (WIFSIGNALED(status))
            complain("%s was killed: %s", title, strsignal(WTERMSIG(status)));
        else
            complain("%s failed with exit status %d", title, WEXITSTATUS(status));
        if (log)
            show_end_of_log(processes->log_fd);
    }
    if (log)
        fclose(log);
    return !status && !processes->interruption;
}

void processes_end(struct processes *processes)
{
    progress_clear(&processes->progress);
    if (processes->interruption)
        raise(processes->interruption);
    sigprocmask(SIG_SETMASK, &processes->mask_before, NULL);
}
