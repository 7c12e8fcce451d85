#include "events/pmu.h"

#include <errno.h>
#include <limits.h>

#include "sys/file.h"

#define DEVICES "/bus/event_source/devices"

long pmu_read(const struct pmu *pmu, char *buffer, size_t size, const char *path_format, ...)
{
    char storage[PMU_PATH_SIZE];
    struct text path = TEXT_OVER(storage);
    text_format(&path, "%s" DEVICES "/%s/", pmu->sysfs, pmu->name);
    va_list arguments;
    va_start(arguments, path_format);
    text_vformat(&path, path_format, arguments);
    va_end(arguments);
    buffer[0] = '\0';
    return path.overflowed ? -ENAMETOOLONG : file_read(path.data, buffer, size);
}

bool pmu_has(const struct pmu *pmu, const char *path)
{
    char nothing[1];
    return pmu_read(pmu, nothing, sizeof nothing, "%s", path) >= 0;
}

static bool pmu_name(struct pmu *pmu, const char *sysfs, struct span name)
{
    *pmu = (struct pmu){.sysfs = sysfs};
    struct text copy = TEXT_OVER(pmu->name);
    text_put_bytes(&copy, name.start, name.length);
    return name.length > 0 && !copy.overflowed;
}

int pmu_find(struct pmu *pmu, const char *sysfs, struct span name)
{
    char digits[16];
    uint64_t type;
    if (!pmu_name(pmu, sysfs, name) || pmu_read(pmu, digits, sizeof digits, "type") < 0)
        return -ENOENT;
    if (!parse_unsigned(digits, &type) || type > UINT32_MAX)
        return -EINVAL;
    pmu->type = (uint32_t)type;
    return 0;
}

int pmus_visit(const char *sysfs, name_visitor *visit, void *context)
{
    char path[PMU_PATH_SIZE];
    return folder_visit(TEXT_PRINT(path, "%s" DEVICES, sysfs), visit, context);
}

static bool is_companion(struct span name)
{
    char copy[NAME_MAX + 1];
    return list_has_match("*.scale,*.unit,*.per-pkg,*.snapshot", SPAN_COPY(copy, name));
}

struct filter {
    name_visitor *visit;
    void *context;
};

static bool skip_companions(const char *name, void *context)
{
    const struct filter *filter = context;
    return is_companion(span_of(name)) || filter->visit(name, filter->context);
}

int pmu_visit(const struct pmu *pmu, const char *folder, name_visitor *visit, void *context)
{
    char path[PMU_PATH_SIZE];
    TEXT_PRINT(path, "%s" DEVICES "/%s/%s", pmu->sysfs, pmu->name, folder);
    return folder_visit(path, skip_companions, &(struct filter){visit, context});
}

int pmu_event_read(const struct pmu *pmu, struct span name, struct pmu_event *event)
{
    *event = (struct pmu_event){0};
    if (is_companion(name) ||
        pmu_read(pmu, event->terms, sizeof event->terms, "events/%.*s", SPAN_ARGUMENTS(name)) <= 0)
        return -ENOENT;
    char scale[64];
    if (pmu_read(pmu, scale, sizeof scale, "events/%.*s.scale", SPAN_ARGUMENTS(name)) >= 0 &&
        !scale_parse(scale, &event->scale))
        return -EINVAL;
    pmu_read(pmu, event->unit, sizeof event->unit, "events/%.*s.unit", SPAN_ARGUMENTS(name));
    return 0;
}

static __u64 *config_word(struct perf_event_attr *attr, struct span name)
{
    if (span_is(name, "config"))
        return &attr->config;
    if (span_is(name, "config1"))
        return &attr->config1;
    return span_is(name, "config2") ? &attr->config2 : NULL;
}

int pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, struct span name,
                 uint64_t value)
{
    __u64 *word = config_word(attr, name);
    if (word) {
        *word = value;
        return 0;
    }
    char format[96]; /* "config:0-7,32-35" */
    if (pmu_read(pmu, format, sizeof format, "format/%.*s", SPAN_ARGUMENTS(name)) < 0)
        return -ENOENT;
    struct span field = span_until(format, ":");
    word = config_word(attr, field);
    if (!word || !*span_end(field))
        return -EOPNOTSUPP;
    uint64_t mask = 0, bits = 0;
    const char *ranges = span_end(field) + 1;
    for (unsigned first, last; range_next(&ranges, &first, &last) && last < 64;)
        mask |= (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
    if (!mask || *ranges)
        return -EOPNOTSUPP;
    for (uint64_t left = mask; left; left &= left - 1, value >>= 1)
        bits |= value & 1 ? left & -left : 0;
    if (value)
        return -ERANGE;
    *word = (*word & ~mask) | bits;
    return 0;
}

int pmu_set_terms(const struct pmu *pmu, struct perf_event_attr *attr, const char *terms)
{
    for (struct span term; list_next(&terms, &term.start, &term.length);) {
        struct span name = span_until(term.start, "=, ");
        const char *at = span_end(name);
        uint64_t value = 1;
        if (scan_char(&at, '=')) {
            if (*at == '?')
                continue;
            if (!scan_number(&at, &value))
                return -EINVAL;
        }
        int status = at == span_end(term) ? pmu_set_term(pmu, attr, name, value) : -EINVAL;
        if (status < 0)
            return status;
    }
    return 0;
}

struct core_search {
    struct core_pmus *cores;
    const char *sysfs;
    unsigned first_cpus[CORE_TYPES_MAX];
};

/* Only a core PMU has the file "cpus"; it is empty while all of those CPUs are offline. */
static bool add_if_core(const char *name, void *context)
{
    struct core_search *search = context;
    struct core_pmus *cores = search->cores;
    struct pmu pmu;
    char cpus[32];
    const char *cursor = cpus;
    unsigned first, last;
    if (!pmu_name(&pmu, search->sysfs, span_of(name)) ||
        pmu_read(&pmu, cpus, sizeof cpus, "cpus") < 0 || !range_next(&cursor, &first, &last) ||
        pmu_find(&pmu, search->sysfs, span_of(name)) < 0)
        return true;
    int at = cores->count++;
    for (; at > 0 && search->first_cpus[at - 1] > first; at--) {
        cores->pmus[at] = cores->pmus[at - 1];
        search->first_cpus[at] = search->first_cpus[at - 1];
    }
    cores->pmus[at] = pmu;
    search->first_cpus[at] = first;
    return cores->count < CORE_TYPES_MAX;
}

void core_pmus_find(struct core_pmus *cores, const char *sysfs)
{
    cores->count = 0;
    if (pmu_find(&cores->pmus[0], sysfs, span_of("cpu")) == 0)
        cores->count = 1;
    else
        pmus_visit(sysfs, add_if_core, &(struct core_search){.cores = cores, .sysfs = sysfs});
}
