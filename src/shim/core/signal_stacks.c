#include "shim/core/signal_stacks.h"

#include <errno.h>
#include <sys/auxv.h>

#include "shim/core/shim.h"
#include "sys/stack.h"

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
    FRAME_IF_UNTOLD = 4800, /* the largest on kernels without AT_MINSIGSTKSZ */
    HANDLER_SIZE = 400,     /* what ours takes before it moves to a fresh stack */
};

/* They only ever become true, since other threads' stacks stay in use. */
static bool has_stack, lacks_one_frame, lacks_two_frames, has_handler_on_stack;

bool signal_stacks_exist(void)
{
    return has_stack;
}

enum stack_room signal_stacks_room(void)
{
    if (lacks_two_frames && has_handler_on_stack)
        return ROOM_FOR_NO_SECOND;
    return lacks_one_frame ? ROOM_FOR_NO_FRAME : ROOM_AMPLE;
}

bool signal_stacks_note(const stack_t *stack)
{
    if (!stack || stack->ss_flags & SS_DISABLE)
        return false;
    enum stack_room before = signal_stacks_room();
    int saved_errno = errno;
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    errno = saved_errno;
    frame = (frame ? frame : FRAME_IF_UNTOLD) + HANDLER_SIZE;
    has_stack = true;
    if (stack->ss_size < frame)
        lacks_one_frame = true;
    if (stack->ss_size < 2 * frame + HANDLER_SIZE)
        lacks_two_frames = true;
    return signal_stacks_room() != before;
}

/* A handler for stack overflows runs once, in a process that is lost anyway. */
bool signal_stacks_note_action(int number, const struct sigaction *action)
{
    if (!action || !(action->sa_flags & SA_ONSTACK) || action->sa_handler == SIG_DFL ||
        action->sa_handler == SIG_IGN || number == SIGSEGV || number == SIGBUS)
        return false;
    enum stack_room before = signal_stacks_room();
    has_handler_on_stack = true;
    return signal_stacks_room() != before;
}

void run_with_room(void (*work)(void *), void *context)
{
    if (has_stack && shim_phase() != PHASE_SEALED)
        run_on_fresh_stack(work, context);
    else
        work(context);
}
