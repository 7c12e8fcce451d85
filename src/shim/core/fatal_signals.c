#include "shim/core/fatal_signals.h"

#include "shim/core/flush.h"
#include "shim/core/next.h"
#include "sys/syscall.h"

enum { MOST_NAPS = 250 };

static const int watched[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

/* What the host believes is in place, wherever the kernel has one of our two handlers. */
static struct sigaction host_actions[COUNT_OF(watched)];
static bool watching;
static int under_way;
static pid_t under_way_in;

static size_t index_of(int number)
{
    size_t index = 0;
    while (index < COUNT_OF(watched) && watched[index] != number)
        index++;
    return index;
}

bool fatal_signal_is_watched(int number)
{
    return index_of(number) < COUNT_OF(watched);
}

int fatal_signal_under_way(void)
{
    int number = __atomic_load_n(&under_way, __ATOMIC_ACQUIRE);
    return number && under_way_in == sys_getpid() ? number : 0;
}

/* Whichever thread gets here first ends the others, so each must see to the rows. */
static void die_of(int number)
{
    flush_for_signal();
    uint64_t default_action[4] = {0}; /* the kernel's struct, all zeros on every architecture */
    sys_call(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    sys_call(SYS_tgkill, sys_getpid(), sys_gettid(), number);
    signals_restore(~(UINT64_C(1) << (number - 1)));
}

void fatal_signal_finish(void)
{
    int number = fatal_signal_under_way();
    if (number)
        die_of(number);
}

static void flush_and_die(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    pid_t pid = sys_getpid();
    if (pid == 1) /* a child that raw clone put first in a namespace */
        return;
    if (pid == shim.process.pid) {
        under_way_in = pid;
        __atomic_store_n(&under_way, number, __ATOMIC_RELEASE);
    }
    die_of(number);
}

/* Whether the thread is yet to enter flush_and_die, for a signal that was sent to it alone. */
static bool has_signal_coming(pid_t tid)
{
    uint64_t pending, blocked;
    if (!thread_signals_from_proc(tid, &pending, &blocked))
        return false;
    /* A host cannot block glibc's own signals: libc or the shim did, and only for a moment. */
    bool blocked_by_host = !(blocked >> (__SIGRTMIN - 1) & 1);
    if (blocked_by_host)
        pending &= ~blocked;
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction real;
        if (pending >> (watched[i] - 1) & 1 && NEXT(sigaction)(watched[i], NULL, &real) == 0 &&
            real.sa_sigaction == flush_and_die)
            return true;
    }
    return false;
}

/* Spares most programs the lock. A thread that the caller has signalled is in the table by now. */
static bool is_only_thread(void)
{
    return current_thread && __atomic_load_n(&live_threads, __ATOMIC_RELAXED) == current_thread &&
           !__atomic_load_n(&current_thread->hh.next, __ATOMIC_RELAXED);
}

static pid_t find_signalled_sibling(void)
{
    if (is_only_thread() || !shim_lock())
        return 0;
    pid_t found = 0;
    FOR_EACH_THREAD(thread)
        if (!found && thread != current_thread && has_signal_coming(thread->identity.tid))
            found = thread->identity.tid;
    shim_unlock();
    return found;
}

/* It waits, and does not die on the thread's behalf: /proc looks the same if sigwait is to take
 * the signal. The last nap covers the way from the kernel into the handler. */
void fatal_signal_await(void)
{
    pid_t tid = find_signalled_sibling();
    for (int naps = 0; tid && naps < MOST_NAPS && !fatal_signal_under_way(); naps++) {
        if (!has_signal_coming(tid))
            tid = 0;
        sys_sleep_ns(NS_PER_MS);
    }
}

/* With SA_RESETHAND the kernel would restore the true default, behind our back. */
static void run_once(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct sigaction action = host_actions[index_of(number)], reset = action;
    if (action.sa_handler == SIG_DFL) { /* another thread took the one shot */
        flush_and_die(number, info, context);
        return;
    }
    reset.sa_handler = SIG_DFL;
    fatal_signal_action(number, &reset, NULL);
    errno = saved_errno;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else if (action.sa_handler != SIG_IGN)
        action.sa_handler(number);
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == flush_and_die || action->sa_sigaction == run_once;
}

/* Fills ours and returns true if the host's action needs one of our handlers. */
static bool stand_in_for(const struct sigaction *host, struct sigaction *ours)
{
    if (host->sa_handler == SIG_DFL) {
        *ours = (struct sigaction){.sa_sigaction = flush_and_die,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        __builtin_memset(&ours->sa_mask, 0xff, sizeof(uint64_t));
        return true;
    }
    if (host->sa_handler == SIG_IGN || !((unsigned)host->sa_flags & SA_RESETHAND) || is_ours(host))
        return false;
    *ours = *host;
    ours->sa_sigaction = run_once;
    ours->sa_flags = (int)((unsigned)host->sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    return true;
}

int fatal_signal_action(int number, const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction *believed = &host_actions[index_of(number)];
    struct sigaction believed_before = *believed, ours, real_before;
    /* A vfork child has dispositions of its own, but the parent's memory. */
    if (action && watching && shim_owns_process() && stand_in_for(action, &ours)) {
        *believed = *action;
        action = &ours;
    }
    if (NEXT(sigaction)(number, action, &real_before) != 0)
        return -1;
    if (previous)
        *previous = is_ours(&real_before) ? believed_before : real_before;
    return 0;
}

/* Sets each disposition again, which adds or removes our handlers as watching says. */
static void reapply_all(void)
{
    int saved_errno = errno;
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction real, ours;
        if (NEXT(sigaction)(watched[i], NULL, &real) != 0)
            continue;
        if (!watching && is_ours(&real)) {
            NEXT(sigaction)(watched[i], &host_actions[i], NULL);
        } else if (watching && stand_in_for(&real, &ours)) {
            host_actions[i] = real;
            NEXT(sigaction)(watched[i], &ours, NULL);
        }
    }
    errno = saved_errno;
}

void fatal_signals_watch(void)
{
    if (watching != (shim.process.pid != 1)) {
        watching = !watching;
        reapply_all();
    }
}

void fatal_signals_release(void)
{
    watching = false;
    reapply_all();
}
