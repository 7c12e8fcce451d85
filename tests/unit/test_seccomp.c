#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/seccomp.h"
#include "sys/syscall.h"
#include "unit.h"

enum { STEPS = 12 };

static bool kernel_kills(const struct sock_fprog *filter, long call)
{
    pid_t child = fork();
    if (child == 0) {
        sys_call(SYS_prctl, PR_SET_DUMPABLE, 0);
        sys_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
        long result = sys_call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
        sys_call(call);
        sys_call(SYS_exit_group, result != 0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) || status == 0);
    return WIFSIGNALED(status);
}

START_TEST(verdicts_agree_with_the_kernel)
{
    static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    static const uint32_t verdicts[] = {SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO | 1, SECCOMP_RET_KILL,
                                        SECCOMP_RET_TRAP};
    static const uint32_t calls[] = {SYS_getpid, SYS_gettid, SYS_getuid, SYS_getppid};
    uint64_t seed = 8;
    for (int round = 0; round < 200; round++) {
        struct sock_filter steps[STEPS] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };
        for (unsigned at = 3; at < STEPS; at++) {
            unsigned ahead = STEPS - 1 - at;
            steps[at] = ahead < 4
                            ? (struct sock_filter)BPF_STMT(BPF_RET | BPF_K,
                                                           verdicts[random_below(&seed, 4)])
                            : (struct sock_filter)BPF_JUMP(BPF_JMP | tests[random_below(&seed, 4)],
                                                           calls[random_below(&seed, 4)],
                                                           random_below(&seed, ahead),
                                                           random_below(&seed, ahead));
        }
        struct sock_fprog filter = {STEPS, steps};
        long call = calls[random_below(&seed, 4)];
        ck_assert_int_eq(seccomp_filter_may_kill(&filter, call), kernel_kills(&filter, call));
    }
}
END_TEST

START_TEST(a_verdict_that_depends_on_an_argument_may_kill)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    ck_assert(seccomp_filter_may_kill(&filter, SYS_ioctl));
    ck_assert(!seccomp_filter_may_kill(&filter, SYS_read));
}
END_TEST

UNIT_MAIN("seccomp", verdicts_agree_with_the_kernel, a_verdict_that_depends_on_an_argument_may_kill)
