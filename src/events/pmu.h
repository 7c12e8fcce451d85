/* pmu.h: the PMUs that sysfs describes under bus/event_source/devices. Failures are -errno.
 * range_next and scale_apply in scan.h read their CPU lists and apply their scales. */
#pragma once

#include <linux/perf_event.h>

#include "events/scan.h"

enum {
    PMU_NAME_SIZE = 48,
    PMU_PATH_SIZE = 640,
    CORE_TYPES_MAX = 4,
};

struct pmu {
    const char *sysfs;
    char name[PMU_NAME_SIZE];
    uint32_t type;
};

/* One file of a PMU's events folder, with its companions. */
struct pmu_event {
    char terms[192];
    struct event_scale scale;
    char unit[16];
};

/* The PMUs of the CPU's cores: one, or one for each core type, in the order of their first CPUs. */
struct core_pmus {
    int count;
    struct pmu pmus[CORE_TYPES_MAX];
};

typedef bool name_visitor(const char *name, void *context);

int pmu_find(struct pmu *pmu, const char *sysfs, struct span name);

/* Calls visit with the name of each PMU, until it returns false. */
int pmus_visit(const char *sysfs, name_visitor *visit, void *context);

/* The same for the files in a PMU's folder "events" (without .scale and the like) or "format". */
int pmu_visit(const struct pmu *pmu, const char *folder, name_visitor *visit, void *context);

/* As file_read, for a path within the PMU's folder: pmu_read(pmu, cpus, sizeof cpus, "cpumask"). */
long pmu_read(const struct pmu *pmu, char *buffer, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 4, 5)));

bool pmu_has(const struct pmu *pmu, const char *path);

int pmu_event_read(const struct pmu *pmu, struct span name, struct pmu_event *event);

/* Puts value into the bits that format/NAME gives. -ENOENT if there is no such term, -ERANGE if
 * the value does not fit. config, config1 and config2 are terms of every PMU. */
int pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, struct span name,
                 uint64_t value);

/* Sets each of "event=0x3c,umask=1,edge". Those with the value ? are left to the caller. */
int pmu_set_terms(const struct pmu *pmu, struct perf_event_attr *attr, const char *terms);

void core_pmus_find(struct core_pmus *cores, const char *sysfs);
