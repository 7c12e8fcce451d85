/* target.h: checks a process of pcrun -p, before any file is touched. */
#pragma once

#include "format/identity.h"

/* Fills in who it is. False after a complaint. */
bool target_identify(struct process_identity *process, pid_t pid, uint64_t unix_ns);
