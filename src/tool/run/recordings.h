/* recordings.h: what --sample and --trace share: the files that they leave beside the report. */
#pragma once

#include "tool/run/run.h"

/* Removes a former run's NAME.PID plus ending, if this run takes over its report's name. */
void recordings_clear(const struct run *run, const char *ending);

/* Says why a setting cannot be followed here, and takes it from the program. Returns false if that
 * is to end pcrun: for a bad value, and under --strict. */
bool recording_refuse(struct run *run, enum setting setting, bool is_bad_value, const char *why);

/* Why this run can record nothing at all, or NULL. */
const char *recording_obstacle(const struct run *run);
