/* sample_setting.h: the value of PCSHIM_SAMPLE: [EVENT@]RATE or EVENT, then perhaps ,stack=SIZE. */
#pragma once

#include "format/settings.h"
#include "perf/sampler.h"

#define DEFAULT_SAMPLE "999hz"

enum {
    DEFAULT_STACK_SIZE = 16 * 1024,
    LARGEST_STACK_SIZE = 63 * 1024 /* a whole record's size has 16 bits */
};

/* False, with the cause in error, for a bad value. */
bool sample_setting_parse(struct sample_spec *spec, const char *setting, struct text *error);

/* A setting that parses to the same spec. */
void sample_setting_write(struct text *out, const struct sample_spec *spec);

/* Bytes, as in "4096", "64k" or "4M". */
bool size_parse(struct span text, uint64_t *bytes);
