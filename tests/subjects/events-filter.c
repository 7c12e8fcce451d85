/* events-filter allow|kill|trap|ERRNO COMMAND...: runs the command with perf_event_open so
 * answered. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    unsigned answer = *argv[1] == 'a'   ? SECCOMP_RET_ALLOW
                      : *argv[1] == 'k' ? SECCOMP_RET_KILL_PROCESS
                      : *argv[1] == 't' ? SECCOMP_RET_TRAP
                                        : SECCOMP_RET_ERRNO | strtoul(argv[1], NULL, 10);
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, answer),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0)
        execvp(argv[2], argv + 2);
    return 126;
}
