// Children confine themselves with filters that kill: for perf_event_open, and for nearly all else.
#include "host.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

static void confine(unsigned call, unsigned verdict, unsigned otherwise)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, otherwise),
    };
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){4, steps}) == 0);
}

static void *nothing(void *unused)
{
    return unused;
}

static void child(int kind)
{
    work(kind ? "w-only-exit" : "w-no-perf", PAGES);
    if (kind) {
        confine(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
        exit(4);
    }
    confine(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    name_self("unnamed");
    join(start(nothing, NULL));
    name_self("w-no-perf");
    execlp("sh", "sh", "-c", "exit 3", (char *)NULL);
}

int main(void)
{
    for (int kind = 0; kind < 2; kind++) {
        pid_t pid = fork();
        if (pid == 0)
            child(kind);
        say("child %d: %#x", kind, wait_status(pid));
    }
    return 0;
}
