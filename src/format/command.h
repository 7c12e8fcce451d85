/* command.h: shortens a command line. Async-signal-safe. */
#pragma once

#include "sys/text.h"

/* Puts as much as out has room for. Options give way to the names of files, since those tell one
 * call of a compiler from the next, and "..." stands for each stretch that is left out. */
void command_put_shortened(struct text *out, const char *command);
