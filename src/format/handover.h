/* handover.h: tells the next program in this process what has been reported already.
 *
 * CPU clocks run on through exec, and memory does not. So the figures travel as the first entry of
 * the new environment, which the next shim hides before the program can look. */
#pragma once

#include "sys/text.h"
#include "sys/usage.h"

enum { HANDOVER_SIZE = 416 };

struct handover {
    bool sealed; /* see PHASE_SEALED; then there are no figures */
    struct usage process, thread;
};

/* Writes the environment entry. */
void handover_write(struct text *entry, const struct handover *handover);

/* False, with all zeros, if this environment has none for the process. */
bool handover_find(struct handover *handover, char *const *environment, pid_t pid);

/* Takes the entry out of the environment. False if there is none for this process. */
bool handover_take(struct handover *handover);
