/* background.h: a process that goes on after the tool has returned, and keeps nobody waiting. */
#pragma once

#include <sys/types.h>

/* Like fork. The child has a session of its own, and none of the descriptors that the tool was
 * given. It has run take_over before the parent returns. */
pid_t background_start(void (*take_over)(void));
