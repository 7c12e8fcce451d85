/* libpfm.h: libpfm4, loaded on first use. Its types are declared here, so that pcshim builds and
 * cross-builds without it; a unit test holds them to its header. */
#pragma once

#include <linux/perf_event.h>

#include "sys/base.h"

enum {
    LIBPFM_NOT_FOUND = -4,
    LIBPFM_KERNEL = 0x01,
    LIBPFM_USER = 0x08,
    LIBPFM_HYPERVISOR = 0x10,
    LIBPFM_PERF_EXTENDED = 2,
    LIBPFM_CORE_PMU = 1,
    LIBPFM_SOCKET_PMU = 2,
    LIBPFM_UNIT_MASK = 1,
    LIBPFM_PMU_LIMIT = 2048, /* its own limit grows with each release; ids past that just fail */
};

struct libpfm_encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

struct libpfm_pmu {
    const char *name, *description;
    size_t size;
    int id, type, event_count, first_event, max_encoding, counters, fixed_counters;
    unsigned is_present : 1, other_flags : 31;
};

struct libpfm_event {
    const char *name, *description, *equivalent;
    size_t size;
    uint64_t code;
    int pmu, data_type, index, attribute_count, reserved;
    unsigned flags;
};

struct libpfm_attribute {
    const char *name, *description, *equivalent;
    size_t size;
    uint64_t code;
    int type, index, control;
    unsigned flags;
    uint64_t default_value;
};

struct libpfm {
    int (*encode)(const char *text, int modes, int interface, struct libpfm_encoding *encoding);
    int (*pmu_info)(int id, struct libpfm_pmu *pmu);
    int (*event_info)(int index, int interface, struct libpfm_event *event);
    int (*attribute_info)(int event, int index, int interface, struct libpfm_attribute *attribute);
    int (*next_event)(int index);
    const char *(*error_text)(int error);
};

/* NULL if it is not installed. May change errno, as may its functions. */
const struct libpfm *libpfm_load(void);

/* Steps through the core PMUs that it knows, present or not. Start with *id at 0. */
bool libpfm_next_core(const struct libpfm *libpfm, int *id, struct libpfm_pmu *pmu);

/* Whether this is the handful of events that libpfm4 offers on any Intel CPU, known or not. */
bool libpfm_is_architectural(const struct libpfm_pmu *pmu);

/* Whether it is installed, and has a table for this very CPU. */
bool libpfm_knows_cpu(void);

/* What serves for a vendor's name that libpfm4 lacks. */
#define PERFS_ENCODING "the cpu/.../ form that 'perf list --details' prints, or --tables DIR"

/* mask is NULL for the event itself. */
typedef void libpfm_visitor(const struct libpfm_event *event, const struct libpfm_attribute *mask,
                            void *context);

/* Visits each event of this CPU, then each of that event's unit masks. */
void libpfm_visit(libpfm_visitor *visit, void *context);
