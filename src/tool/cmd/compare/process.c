#include "tool/cmd/compare/process.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/syscall.h"
#include "tool/base/child.h"
#include "tool/base/message.h"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

void processes_begin(struct processes *processes, uint64_t total, bool show_output)
{
    *processes = (struct processes){.show_output = show_output};
    progress_start(&processes->progress, "", show_output ? 0 : total);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&processes->endings, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &processes->endings, &processes->mask_before);
}

static uint64_t redraw(void *context)
{
    struct processes *processes = context;
    progress_update(&processes->progress, processes->done);
    return processes->progress.enabled ? clock_now_ns() + 250 * NS_PER_MS : NEVER;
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
    if (log)
        fcntl(fileno(log), F_SETFD, FD_CLOEXEC);
    /* Even shown output stays off stdout, which is the comparison's. */
    int nothing = sys_open("/dev/null", O_RDWR, 0);
    int streams[] = {nothing, processes->show_output ? STDERR_FILENO : nothing,
                     log ? fileno(log) : STDERR_FILENO};
    struct child child = {.path = path,
                          .argv = argv,
                          .environment = environ,
                          .mask = &processes->mask_before,
                          .streams = streams};
    int error = child_start(&child) ? child.exec_error : errno;
    if (child.pid > 0)
        child_wait(&child, (struct chores){.tend = redraw, .context = processes});
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (sigismember(&processes->endings, endings[i]) &&
            sigismember(&child.signals_seen, endings[i]))
            processes->interruption = endings[i];
    int status = child.wait_status;
    if (status && !processes->interruption) {
        progress_clear(&processes->progress);
        if (error)
            complain("cannot start %s: %s", title, strerror(error));
        else if (WIFSIGNALED(status))
            complain("%s was killed: %s", title, strsignal(WTERMSIG(status)));
        else
            complain("%s failed with exit status %d", title, WEXITSTATUS(status));
        if (log)
            show_end_of_log(fileno(log));
    }
    if (log)
        fclose(log);
    sys_close(nothing);
    return !status && !processes->interruption;
}

void processes_end(struct processes *processes)
{
    progress_clear(&processes->progress);
    if (processes->interruption)
        raise(processes->interruption);
    sigprocmask(SIG_SETMASK, &processes->mask_before, NULL);
}
