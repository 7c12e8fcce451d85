/* hint.h: what an adapter tells pcrun that has no place in a row.
 *
 * A hint is a symbolic link in pcrun's temporary folder. Making one takes no descriptor and no
 * write that a limit could punish, and the same hint from many processes is still one. */
#pragma once

#define HINTS_VARIABLE "PCSHIM_HINTS" /* how their paths start */

/* Followed by INODE-MODULE+0xADDRESS, the name of code that has no symbol. It leads to the file. */
#define HINT_UNNAMED_CODE "code-"

/* A hint of this name holds the value that the program had, and that was passed over. */
#define PAPI_VARIABLE "PAPI_EVENTS"

/* Does nothing where no pcrun listens. Keeps errno. */
void hint_leave(const char *name, const char *value);
