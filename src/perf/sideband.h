/* sideband.h: the records beside samples and traces that tell whose code ran. */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "sys/base.h"

/* What ends each record but a sample. */
#define SIDEBAND_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
struct sideband_trailer {
    uint32_t pid, tid;
    uint64_t time;
    uint32_t cpu, reserved;
};

static inline void sideband_request(struct perf_event_attr *attr)
{
    attr->size = sizeof *attr;
    attr->sample_type = PERF_SAMPLE_IP | SIDEBAND_SAMPLE_TYPE;
    attr->sample_id_all = attr->mmap = attr->mmap2 = attr->comm = 1;
}

/* Build ids in mapping records (Linux 5.12). Older headers have no name for the flag. */
static inline void sideband_set_build_ids(struct perf_event_attr *attr, bool wanted)
{
    const uint64_t bit = UINT64_C(1) << 34;
    char *place = (char *)&attr->read_format + sizeof attr->read_format;
    uint64_t flags;
    memcpy(&flags, place, sizeof flags);
    flags = wanted ? flags | bit : flags & ~bit;
    memcpy(place, &flags, sizeof flags);
}
