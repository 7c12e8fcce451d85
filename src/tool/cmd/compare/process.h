/* process.h: runs one command at a time, out of sight, and survives a Ctrl-C to clean up. */
#pragma once

#include <signal.h>

#include "tool/base/progress.h"

struct processes {
    struct progress progress;
    uint64_t done;
    bool show_output;
    int interruption; /* a signal that asked for an end, or 0 */
    sigset_t endings, mask_before;
};

/* Blocks the signals that would end the tool, until processes_end. */
void processes_begin(struct processes *processes, uint64_t total, bool show_output);

/* Returns whether it succeeded. If not, it says how the command that title describes failed. */
bool processes_run(struct processes *processes, const char *path, char *const *argv,
                   const char *title);

/* After an interruption, this ends the tool by that signal. */
void processes_end(struct processes *processes);
