#include "shim/core/signalled.h"

#include "shim/core/fatal_signals.h"
#include "shim/core/threads.h"

int signalled_with(pid_t tid)
{
    uint64_t pending, blocked;
    if (!thread_signals_from_proc(tid, &pending, &blocked))
        return 0;
    if (blocked == (HANDLER_MASK & ~SIGNAL_BIT(SIGKILL) & ~SIGNAL_BIT(SIGSTOP)))
        return -1;
    /* A host cannot block glibc's own signals: libc or the shim did, and only for a moment. */
    bool blocked_by_host = !(blocked & SIGNAL_BIT(__SIGRTMIN));
    return fatal_signal_among(blocked_by_host ? pending & ~blocked : pending);
}

bool signalled_is_stuck(pid_t tid, int number)
{
    uint64_t pending, blocked;
    struct thread_stat stat;
    return thread_signals_from_proc(tid, &pending, &blocked) &&
           pending & ~blocked & SIGNAL_BIT(number) && thread_stat_from_proc(&stat, 0, tid) &&
           stat.state == 'D';
}

/* Spares most programs the lock. A thread that the caller has signalled is in the table by now. */
static bool is_only_thread(void)
{
    return current_thread && __atomic_load_n(&live_threads, __ATOMIC_RELAXED) == current_thread &&
           !__atomic_load_n(&current_thread->hh.next, __ATOMIC_RELAXED);
}

pid_t signalled_sibling_find(void)
{
    if (!shim.settings.signals || is_only_thread() || !shim_lock())
        return 0;
    pid_t found = 0;
    FOR_EACH_THREAD(thread)
        if (!found && thread != current_thread && signalled_with(thread->identity.tid))
            found = thread->identity.tid;
    shim_unlock();
    return found;
}
