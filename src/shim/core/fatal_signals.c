#include "shim/core/fatal_signals.h"

#include <errno.h>

#include "shim/core/departure.h"
#include "shim/core/next.h"
#include "shim/core/signal_stacks.h"

static const int watched[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

/* What the host believes is in place, wherever the kernel has one of our two handlers. */
static struct sigaction host_actions[COUNT_OF(watched)];
static bool watching;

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

static void flush_and_die(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    depart_by_signal(number);
}

int fatal_signal_among(uint64_t signals)
{
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction real;
        if (signals & SIGNAL_BIT(watched[i]) && NEXT(sigaction)(watched[i], NULL, &real) == 0 &&
            real.sa_sigaction == flush_and_die)
            return watched[i];
    }
    return 0;
}

struct shot {
    int number, flags;
    void (*handler)(int);
};

static void take_shot(void *context)
{
    struct shot *shot = context;
    struct sigaction action = host_actions[index_of(shot->number)];
    shot->handler = action.sa_handler;
    shot->flags = action.sa_flags;
    action.sa_handler = SIG_DFL;
    int saved_errno = errno;
    fatal_signal_action(shot->number, &action, NULL);
    errno = saved_errno;
}

/* With SA_RESETHAND the kernel would restore the true default, behind our back. */
static void run_once(int number, siginfo_t *info, void *context)
{
    struct shot shot = {.number = number};
    run_with_room(take_shot, &shot);
    if (shot.handler == SIG_DFL) /* another thread took the one shot */
        depart_by_signal(number);
    else if (shot.handler != SIG_IGN && shot.flags & SA_SIGINFO)
        ((void (*)(int, siginfo_t *, void *))(void *)shot.handler)(number, info, context);
    else if (shot.handler != SIG_IGN)
        shot.handler(number);
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == flush_and_die || action->sa_sigaction == run_once;
}

/* Fills ours and returns true if the host's action needs one of our handlers. */
static bool stand_in_for(const struct sigaction *host, struct sigaction *ours)
{
    if (host->sa_handler == SIG_DFL) {
        /* A signal stack is the safer place: a thread may be running on a coroutine's tiny one. */
        int stack = signal_stacks_room() == ROOM_AMPLE ? SA_ONSTACK : 0;
        *ours = (struct sigaction){.sa_sigaction = flush_and_die,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | stack};
        __builtin_memcpy(&ours->sa_mask, &(uint64_t){HANDLER_MASK}, sizeof(uint64_t));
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

/* Sets each disposition again, which adds, changes or removes our handlers. */
static void reapply_all(void)
{
    int saved_errno = errno;
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction real, ours;
        if (NEXT(sigaction)(watched[i], NULL, &real) != 0)
            continue;
        const struct sigaction *host = is_ours(&real) ? &host_actions[i] : &real;
        if (watching && stand_in_for(host, &ours)) {
            host_actions[i] = *host;
            NEXT(sigaction)(watched[i], &ours, NULL);
        } else if (is_ours(&real)) {
            NEXT(sigaction)(watched[i], host, NULL);
        }
    }
    errno = saved_errno;
}

static bool should_watch(void)
{
    return shim.settings.signals && shim.process.pid != 1 &&
           signal_stacks_room() != ROOM_FOR_NO_SECOND;
}

void fatal_signals_watch(void)
{
    if (watching != should_watch()) {
        watching = !watching;
        reapply_all();
    }
}

void fatal_signals_fit_stacks(void)
{
    if (watching && shim_owns_process()) {
        watching = should_watch();
        reapply_all();
    }
}

void fatal_signals_release(void)
{
    watching = false;
    reapply_all();
}
