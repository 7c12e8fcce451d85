#include "shim/core/departure.h"

#include <limits.h>

#include "shim/core/collector.h"
#include "shim/core/fatal_signals.h"
#include "shim/core/flush.h"
#include "shim/core/signal_stacks.h"
#include "shim/core/signalled.h"
#include "sys/clock.h"
#include "sys/stack.h"
#include "sys/syscall.h"

/* The longest that a way out waits for another thread. */
#define PATIENCE_NS NS_PER_S

enum state { STAYING, TRYING, GONE };

static struct departure {
    uint32_t state; /* changes under the lock, like the next two */
    uint64_t try_deadline_ns;
    bool exit_waits;
    /* A handler stores the signal and then loads the trier; the trier does the reverse. So one of
     * them sees the other, and an exec cannot take a signal down with the thread that got it. */
    pid_t trier;
    int signal;
} departure;

#define LOAD(field) __atomic_load_n(&departure.field, __ATOMIC_SEQ_CST)
#define STORE(field, value) __atomic_store_n(&departure.field, value, __ATOMIC_SEQ_CST)

static void enter(enum state state)
{
    bool was_trying = departure.state == TRYING;
    STORE(state, state);
    STORE(trier, state == TRYING ? sys_gettid() : 0);
    if (state == TRYING)
        departure.try_deadline_ns = steady_ns() + PATIENCE_NS;
    if (state == GONE)
        __atomic_store_n(&shim.phase, PHASE_OFF, __ATOMIC_RELEASE);
    if (was_trying)
        futex_wake(&departure.state, INT_MAX);
}

bool departure_is_tried(void)
{
    return departure.state == TRYING && steady_ns() < departure.try_deadline_ns;
}

static bool lock_in_turn(bool is_last)
{
    while (shim_lock()) {
        if (!departure_is_tried() || departure.trier == sys_gettid())
            return true;
        departure.exit_waits |= is_last; /* or a loop of failing execs could keep its turn */
        uint64_t deadline_ns = departure.try_deadline_ns;
        shim_unlock();
        futex_wait(&departure.state, TRYING, deadline_ns);
    }
    return false;
}

bool departure_lock(void)
{
    return lock_in_turn(false);
}

static void write_rows_and_enter(enum state state, enum row_end end)
{
    flush(LOAD(signal) ? END_SIGNAL : end);
    enter(state);
}

static void write_last_rows(enum row_end end)
{
    if (!shim_owns_process() || !lock_in_turn(true))
        return;
    write_rows_and_enter(GONE, end);
    shim_unlock();
}

/* A vfork child shares this state, and has no part in it. */
static bool is_own_process(void)
{
    return shim_owns_process() || (LOAD(state) == GONE && sys_getpid() == shim.process.pid);
}

/* Whichever thread gets here first ends the others, so each must see to the rows. */
static void die_of(void *signal)
{
    int number = *(int *)signal;
    write_last_rows(END_SIGNAL);
    uint64_t default_action[4] = {0}; /* the kernel's struct, all zeros on every architecture */
    sys_call(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    sys_call(SYS_tgkill, sys_getpid(), sys_gettid(), number);
    signals_restore(~SIGNAL_BIT(number));
}

static void die_if_signalled(void)
{
    int number = LOAD(signal);
    if (number)
        die_of(&number);
}

void depart_by_signal(int number)
{
    pid_t pid = sys_getpid();
    if (pid == 1) /* a child that raw clone put first in a namespace */
        return;
    if (pid == shim.process.pid) {
        STORE(signal, number);
        pid_t trier = LOAD(trier);
        if (trier) /* a pending signal outlives the exec */
            sys_call(SYS_tgkill, pid, trier, number);
    }
    run_on_fresh_stack(die_of, &number);
}

/* pthread_kill with a default action ends the process at once, but our handler starts only when its
 * thread next runs. This gives it the time. To die on its behalf is safe only if it is stuck: /proc
 * looks the same when sigwait is about to take the signal. */
static void await_signalled_sibling(void)
{
    pid_t tid = signalled_sibling_find();
    for (uint64_t waited = 0; tid && waited < PATIENCE_NS && !LOAD(signal); waited += NS_PER_MS) {
        int coming = signalled_with(tid);
        if (coming > 0 && signalled_is_stuck(tid, coming))
            STORE(signal, coming);
        if (!coming)
            tid = 0;
        sys_sleep_ns(NS_PER_MS); /* the last covers the way from the kernel into the handler */
    }
}

static void exit_now(void *unused)
{
    (void)unused;
    if (!is_own_process())
        return;
    await_signalled_sibling();
    write_last_rows(END_EXIT);
    die_if_signalled();
}

void depart_by_exit(void)
{
    run_with_room(exit_now, NULL);
}

struct attempt {
    enum row_end end;
    struct handover *handover;
};

static void begin_try(void *context)
{
    struct attempt *attempt = context;
    await_signalled_sibling();
    bool is_locked = departure_lock();
    if (is_locked)
        write_rows_and_enter(TRYING, attempt->end);
    /* When GONE too: an exec can still overtake the exit, and must not report this work again. */
    attempt->handover->process = shim.reported;
    if (current_thread && current_thread->in_table)
        attempt->handover->thread = current_thread->tally->at_row_start;
    else
        usage_of_self(&attempt->handover->thread, USAGE_USUAL);
    if (is_locked)
        shim_unlock();
    die_if_signalled();
}

bool departure_try(enum row_end end, struct handover *handover)
{
    if (!is_own_process())
        return false;
    run_with_room(begin_try, &(struct attempt){end, handover});
    return true;
}

static void end_try(void *unused)
{
    (void)unused;
    if (!shim_lock())
        return;
    bool is_own = departure.trier == sys_gettid();
    if (is_own && departure.exit_waits) {
        write_rows_and_enter(GONE, END_EXIT);
    } else if (is_own) {
        enter(STAYING);
        COLLECTORS_CALL(stayed);
    }
    shim_unlock();
    die_if_signalled();
}

void departure_failed(void)
{
    run_with_room(end_try, NULL);
}

void departure_forget(void)
{
    departure = (struct departure){0};
}
