/* environment.h: the variables that the program gets. */
#pragma once

#include "tool/cmd/run/run.h"

/* A pcrun inside another must not take the outer one's report for its own. */
void environment_forget_outer_run(const char *values[SETTING_COUNT]);

/* Whether it runs inside another pcrun with this run id. */
bool environment_is_within_run(const char *id);

/* Copies pcrun's own, and adds the settings and the shim. False after a complaint. */
bool environment_build(struct run *run);

/* A NULL value removes the variable. */
void environment_set(struct run *run, const char *name, const char *value);

/* Adds one of pcshim's libraries to the end or the front of LD_PRELOAD. They lie beside the tool in
 * a checkout, and in the library folder or its pcshim/ when installed. False after a complaint. */
bool environment_preload(struct run *run, const char *library, bool comes_first);
