/* lock.h: a futex lock that is safe to use from signal handlers. */
#pragma once

#include "sys/base.h"

/* All zeros is unlocked. */
struct lock {
    uint32_t state;
    uint64_t holder_mask;
};

/* Signals stay blocked while the lock is held, so no handler can wait for its own thread. */
void lock_take(struct lock *lock);
void lock_release(struct lock *lock);

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Blocks every signal, glibc's cancellation signal too, and returns the mask to restore. */
uint64_t signals_block_all(void);
void signals_restore(uint64_t mask);

/* Sleeps while *word is expected, at most until a time of steady_ns (0: no limit). */
void futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline_ns);
void futex_wake(uint32_t *word, int waiters);
