/* features.h: the steps of pcrun's options, which run.c calls in their turn. Each does nothing
 * unless its option was given. A prepare step touches no old file, and returns false, after a
 * complaint, to end pcrun with 125. */
#pragma once

#include "tool/cmd/run/run.h"

/* The watcher is part of every run. */
void watching_prepare(struct run *run);
void watching_start(struct run *run);
struct chores watching_chores(void);
void watching_finish(struct run *run, const struct child *child, bool has_reader);
void watching_running_processes(struct run *run); /* all of pcrun -p, after watching_start */

bool regions_prepare(struct run *run);
void regions_take_hints(struct run *run);
void regions_finish(const struct run *run);

bool sampling_prepare(struct run *run);
void sampling_finish(const struct run *run);
void jit_prepare(struct run *run); /* a part of sampling_prepare, before any event is open */

bool tracing_prepare(struct run *run);
void tracing_finish(const struct run *run);

bool html_prepare(const struct run *run);
void html_finish(const struct run *run);

/* Says why --sample or --trace cannot be followed here, and takes it from the program. Returns
 * false if that is to end pcrun: for a bad value, and under --strict. */
bool recording_refuse(struct run *run, enum setting setting, bool is_bad_value, const char *why);
