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

/* False if it failed, after a complaint that calls it by title; or if it was interrupted. */
bool processes_run(struct processes *processes, const char *path, char *const *argv,
                   const char *title);

/* After an interruption, this ends the tool by that signal. */
void processes_end(struct processes *processes);
