#include "sys/lock.h"

#include <linux/futex.h>
#include <signal.h>

#include "sys/clock.h"
#include "sys/syscall.h"

enum { UNLOCKED, LOCKED, CONTENDED };

enum { MOST_SPINS = 400 };

uint64_t signals_block_all(void)
{
    uint64_t all = UINT64_MAX, previous = 0;
    sys_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    return previous;
}

void signals_restore(uint64_t mask)
{
    sys_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline_ns)
{
    struct timespec deadline = timespec_of(deadline_ns + clock_jumps_ns);
    sys_call(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline_ns ? &deadline : NULL,
             NULL, FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(uint32_t *word, int waiters)
{
    sys_call(SYS_futex, word, FUTEX_WAKE_PRIVATE, waiters);
}

/* The lock is held for microseconds, and waking an idle CPU takes longer than that. */
static bool take_by_spinning(struct lock *lock)
{
    for (int spins = 0; spins < MOST_SPINS; spins++) {
        uint32_t expected = UNLOCKED;
        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == UNLOCKED &&
            __atomic_compare_exchange_n(&lock->state, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return true;
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
    return false;
}

void lock_take(struct lock *lock)
{
    uint64_t mask = signals_block_all();
    if (!take_by_spinning(lock))
        while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
            futex_wait(&lock->state, CONTENDED, 0);
    lock->holder_mask = mask;
}

void lock_release(struct lock *lock)
{
    uint64_t mask = lock->holder_mask;
    if (__atomic_exchange_n(&lock->state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        futex_wake(&lock->state, 1);
    signals_restore(mask);
}
