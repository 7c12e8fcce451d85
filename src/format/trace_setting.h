/* trace_setting.h: the value of PCSHIM_TRACE: intel_pt, then perhaps /OPTION,.../ and ,SIZE. */
#pragma once

#include "perf/tracer.h"

enum { DEFAULT_TRACE_BUFFER = 256 << 10, LARGEST_TRACE_BUFFER = 1 << 30 };

/* False, with the cause in error, for a bad value. */
bool trace_setting_parse(struct trace_spec *spec, const char *setting, struct text *error);
