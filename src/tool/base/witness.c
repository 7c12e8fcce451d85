#include "tool/base/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/syscall.h"

static pid_t witness;
static int channel = -1;

static _Noreturn void answer_questions(int fd)
{
    prctl(PR_SET_NAME, "signal-witness"); /* so that 'killall pcshim' passes it by */
    if (fd > 0)                           /* a copy of the program's pipes would hold them open */
        sys_call(SYS_close_range, 0, fd - 1, 0);
    sys_call(SYS_close_range, fd + 1, ~0U, 0);
    for (unsigned char number; read(fd, &number, 1) == 1;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        struct timespec patience = timespec_of(2 * NS_PER_MS);
        bool got = sigtimedwait(&one, NULL, &patience) == number;
        if (write(fd, &got, 1) != 1)
            break;
    }
    sys_call(SYS_exit_group, 0);
    __builtin_unreachable();
}

void witness_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    /* A child that sends no SIGCHLD is passed over by the wait for the program's orphans. */
    witness = (pid_t)sys_call(SYS_clone, 0);
    if (witness == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    channel = ends[0];
    /* Someone may stop the whole group, and then continue only pcrun. */
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 2},
               sizeof(struct timeval));
}

pid_t witness_pid(void)
{
    return MAX_OF(witness, 0);
}

bool witness_also_got(int number)
{
    unsigned char question = (unsigned char)number, got = 0;
    if (send(channel, &question, 1, MSG_NOSIGNAL) != 1 || read(channel, &got, 1) != 1)
        witness_stop();
    return got;
}

void witness_stop(void)
{
    if (witness > 0 && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, (int)__WCLONE);
    if (channel >= 0)
        close(channel);
    witness = 0;
    channel = -1;
}
