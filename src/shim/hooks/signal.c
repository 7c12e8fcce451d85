/* signal.c: the calls that set or show a disposition, so that the shim's handlers stay unseen. */
#include <errno.h>

#include "shim/core/fatal_signals.h"
#include "shim/core/next.h"
#include "shim/core/signal_stacks.h"
#include "sys/syscall.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef void (*handler_t)(int);

static uint64_t interrupting; /* the watched signals for which siginterrupt asked for EINTR */

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    int result = NEXT_IF_KNOWN(sigaltstack)
                     ? NEXT_IF_KNOWN(sigaltstack)(stack, previous)
                     : (int)libc_result(sys_call(SYS_sigaltstack, stack, previous));
    if (result == 0 && signal_stacks_note(stack))
        fatal_signals_fit_stacks();
    return result;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (signal_stacks_note_action(number, action))
        fatal_signals_fit_stacks();
    if (fatal_signal_is_watched(number))
        return fatal_signal_action(number, action, previous);
    return NEXT(sigaction)(number, action, previous);
}

static handler_t set_handler(int number, handler_t handler, unsigned flags, bool masks_itself)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, previous;
    if (masks_itself)
        sigaddset(&action.sa_mask, number);
    return fatal_signal_action(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

static handler_t bsd_style_signal(int number, handler_t handler)
{
    if (!fatal_signal_is_watched(number) || handler == SIG_ERR)
        return NEXT(signal)(number, handler);
    return set_handler(number, handler, interrupting >> number & 1 ? 0 : SA_RESTART, true);
}

static handler_t system_v_signal(int number, handler_t handler)
{
    if (!fatal_signal_is_watched(number) || handler == SIG_ERR)
        return NEXT(__sysv_signal)(number, handler);
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, false);
}

#define SIGNAL_HOOK(name, style)                         \
    EXPORT handler_t name(int number, handler_t handler) \
    {                                                    \
        return style(number, handler);                   \
    }

SIGNAL_HOOK(signal, bsd_style_signal)
SIGNAL_HOOK(bsd_signal, bsd_style_signal)
SIGNAL_HOOK(ssignal, bsd_style_signal)
SIGNAL_HOOK(sysv_signal, system_v_signal)
SIGNAL_HOOK(__sysv_signal, system_v_signal)

EXPORT handler_t sigset(int number, handler_t handler)
{
    if (!fatal_signal_is_watched(number) || handler == SIG_ERR)
        return NEXT(sigset)(number, handler);
    struct sigaction action = {.sa_handler = handler}, previous;
    sigset_t one = {0}, blocked_before;
    sigaddset(&one, number);
    if (fatal_signal_action(number, handler == SIG_HOLD ? NULL : &action, &previous) != 0 ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &one, &blocked_before) != 0)
        return SIG_ERR;
    return sigismember(&blocked_before, number) ? SIG_HOLD : previous.sa_handler;
}

EXPORT int siginterrupt(int number, int interrupts)
{
    struct sigaction action;
    if (!fatal_signal_is_watched(number))
        return NEXT(siginterrupt)(number, interrupts);
    if (fatal_signal_action(number, NULL, &action) != 0)
        return -1;
    uint64_t bit = UINT64_C(1) << number;
    interrupting = interrupts ? interrupting | bit : interrupting & ~bit;
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return fatal_signal_action(number, &action, NULL);
}
