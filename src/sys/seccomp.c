#include "sys/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sys/helper.h"
#include "sys/syscall.h"

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#else
#define OWN_ARCH AUDIT_ARCH_RISCV64
#endif

/* What the accumulator may hold on reaching an instruction, as bits. */
enum { HOLDS_CALL = 1, HOLDS_ARCH = 2, HOLDS_OTHER = 4 };

/* Jumps go forward by at most 256, so a ring of that many slots carries the reachable states.
 * A longer jump is followed at once, by a walk of its own. */
enum { RING = 512, MOST_LONG_JUMPS = 4 };

static bool is_fatal(uint32_t verdict)
{
    uint32_t action = verdict & 0xffff0000U;
    enum { KILL_PROCESS_BIT = 31 };
    return action < SECCOMP_RET_ERRNO || action >> KILL_PROCESS_BIT;
}

static bool jump_taken(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return value & step->k;
    }
}

static uint8_t holding_after(const struct sock_filter *step, uint8_t holds)
{
    unsigned class = BPF_CLASS(step->code);
    if (class == BPF_ST || class == BPF_STX || class == BPF_LDX)
        return holds;
    if (step->code != (BPF_LD | BPF_W | BPF_ABS))
        return HOLDS_OTHER;
    if (step->k == offsetof(struct seccomp_data, nr))
        return HOLDS_CALL;
    return step->k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCH : HOLDS_OTHER;
}

static void follow_branch(uint8_t *ring, size_t at, const struct sock_filter *step, uint8_t holds,
                          uint32_t call)
{
    for (unsigned bit = HOLDS_CALL; bit <= HOLDS_OTHER; bit <<= 1) {
        uint8_t one = (uint8_t)bit;
        if (!(holds & one))
            continue;
        bool unknown = one == HOLDS_OTHER || BPF_SRC(step->code) == BPF_X;
        bool taken = jump_taken(step, one == HOLDS_CALL ? call : OWN_ARCH);
        if (unknown || taken)
            ring[(at + 1 + step->jt) % RING] |= one;
        if (unknown || !taken)
            ring[(at + 1 + step->jf) % RING] |= one;
    }
}

static bool reaches_death(const struct sock_fprog *filter, size_t start, uint8_t start_holds,
                          uint32_t call, int long_jumps)
{
    uint8_t ring[RING] = {0};
    ring[start % RING] = start_holds;
    for (size_t at = start; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        uint8_t holds = ring[at % RING];
        ring[at % RING] = 0;
        if (!holds)
            continue;
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (BPF_RVAL(step->code) != BPF_K || is_fatal(step->k))
                return true;
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            ring[(at + 1) % RING] |= holding_after(step, holds);
        } else if (BPF_OP(step->code) != BPF_JA) {
            follow_branch(ring, at, step, holds, call);
        } else if (step->k < RING - 1) {
            ring[(at + 1 + step->k) % RING] |= holds;
        } else if (long_jumps == MOST_LONG_JUMPS ||
                   reaches_death(filter, at + 1 + step->k, holds, call, long_jumps + 1)) {
            return true;
        }
    }
    return false;
}

bool seccomp_filter_may_kill(const struct sock_fprog *filter, long call)
{
    return reaches_death(filter, 0, HOLDS_OTHER, (uint32_t)call, 0);
}

bool seccomp_filter_may_kill_for_any(const struct sock_fprog *filter, const uint16_t *calls,
                                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (seccomp_filter_may_kill(filter, calls[i]))
            return true;
    return false;
}

struct calls {
    const uint16_t *numbers;
    size_t count;
};

static void try_calls(void *context)
{
    const struct calls *calls = context;
    sys_call(SYS_prctl, PR_SET_DUMPABLE, 0);
    for (size_t i = 0; i < calls->count; i++)
        sys_call(calls->numbers[i], -1, 0, -1, -1, 0);
}

bool seccomp_kills_for_any(const uint16_t *calls, size_t count)
{
    if (sys_call(SYS_prctl, PR_GET_SECCOMP) <= 0)
        return false;
    int status = helper_run(HELPER_APART, try_calls, &(struct calls){calls, count});
    return status > 0 && WIFSIGNALED(status);
}

bool seccomp_kills_perf_open(void)
{
    return seccomp_kills_for_any(&(uint16_t){SYS_perf_event_open}, 1);
}
