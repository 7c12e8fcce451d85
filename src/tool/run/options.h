/* options.h: pcrun's command line and settings. */
#pragma once

#include "tool/run/run.h"

enum { OPTIONS_GO_ON = -1 };

/* Fills the "as asked for" part of run. Returns OPTIONS_GO_ON, or the status to exit with. */
int options_read(struct run *run, int argc, char **argv);
