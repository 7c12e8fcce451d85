/* signal_stacks.h: a host sizes its signal stacks for its own handlers, and not for the shim. */
#pragma once

#include <signal.h>

#include "sys/base.h"

enum stack_room {
    ROOM_AMPLE,
    ROOM_FOR_NO_FRAME, /* some signal stack cannot hold the kernel's frame for a signal */
    ROOM_FOR_NO_SECOND /* a handler of the host's runs on one where a second frame would not fit */
};

/* The host sets this stack or action. Each returns whether the room changed. */
bool signal_stacks_note(const stack_t *stack);
bool signal_stacks_note_action(int number, const struct sigaction *action);

bool signal_stacks_exist(void);
enum stack_room signal_stacks_room(void);

/* Runs work on a fresh stack, if the caller may be on a signal stack. */
void run_with_room(void (*work)(void *), void *context);
