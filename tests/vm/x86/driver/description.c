/* description.c: a machine's lines become core_types. pmu-vm has taken out those meant for it. */
#include <linux/kernel_read_file.h>
#include <linux/vmalloc.h>

#include "stand_in.h"

static int list_in_sysfs(struct core_type *type, const char *name, u64 code)
{
    char path[NAME_SIZE], terms[NAME_SIZE];
    u32 select = code & 0xff, mask = code >> 8 & 0xff;
    snprintf(path, sizeof path, "events/%s", name);
    snprintf(terms, sizeof terms, mask ? "event=0x%02x,umask=0x%02x" : "event=0x%02x", select,
             mask);
    return sysfs_describe(type, path, terms);
}

static int add_event(struct core_type *type, const char *words, bool listed)
{
    struct known_event *event = &type->events[type->event_count];
    if (type->event_count == LINES_MAX ||
        sscanf(words, "%63s %llx %u", event->name, &event->code, &event->per_us) != 3)
        return -EINVAL;
    type->event_count++;
    const char *name = listed ? event->name : generic_sysfs_name(event->name);
    return name ? list_in_sysfs(type, name, event->code) : 0;
}

static int add_limit(struct core_type *type, const char *words, bool paired)
{
    struct limit *limit = &type->limits[type->limit_count];
    if (type->limit_count == LINES_MAX ||
        sscanf(words, "%x %x %x", &limit->first, &limit->last, &limit->counters) != 3)
        return -EINVAL;
    limit->paired = paired;
    type->limit_count++;
    return 0;
}

static int add_fixed(struct core_type *type, const char *code)
{
    if (type->fixed == ARRAY_SIZE(type->fixed_codes))
        return -EINVAL;
    return kstrtou64(code, 16, &type->fixed_codes[type->fixed++]);
}

static int add_file(struct core_type *type, char *words)
{
    const char *path = strsep(&words, " ");
    return words ? sysfs_describe(type, path, words) : -EINVAL;
}

static int add_core_type(const char *name)
{
    if (core_type_count == CORE_TYPES_MAX)
        return -EINVAL;
    struct core_type *type = &core_types[core_type_count++];
    strscpy(type->name, name, sizeof type->name);
    cpumask_copy(&type->cpus, cpu_possible_mask);
    return 0;
}

static int take_line(const char *key, char *words)
{
    if (!strcmp(key, "pmu"))
        return add_core_type(words);
    if (!core_type_count)
        return -EINVAL;
    struct core_type *type = &core_types[core_type_count - 1];
    if (!strcmp(key, "cpus"))
        return cpulist_parse(words, &type->cpus) ?: sysfs_describe(type, "cpus", words);
    if (!strcmp(key, "general"))
        return kstrtou32(words, 10, &type->general);
    if (!strcmp(key, "fixed"))
        return add_fixed(type, words);
    if (!strcmp(key, "metrics"))
        return kstrtou32(words, 10, &type->metrics);
    if (!strcmp(key, "precise"))
        return kstrtou32(words, 10, &type->precise)
                   ?: sysfs_describe(type, "caps/max_precise", words);
    if (!strcmp(key, "event") || !strcmp(key, "listed"))
        return add_event(type, words, !strcmp(key, "listed"));
    if (!strcmp(key, "limit") || !strcmp(key, "paired"))
        return add_limit(type, words, !strcmp(key, "paired"));
    return strcmp(key, "file") ? -EINVAL : add_file(type, words);
}

int description_read(const char *path)
{
    void *bytes = NULL;
    ssize_t size = kernel_read_file_from_path(path, 0, &bytes, INT_MAX, NULL, READING_UNKNOWN);
    if (size <= 0)
        return size ?: -EINVAL;
    char *rest = bytes;
    rest[size - 1] = '\0'; /* the last newline */
    int error = 0;
    while (rest && !error) {
        char *words = strsep(&rest, "\n");
        const char *key = strsep(&words, " ");
        error = words ? take_line(key, words) : -EINVAL;
        if (error)
            pr_err("stand_in: cannot take the line '%s %s'\n", key, words ?: "");
    }
    vfree(bytes);
    return error;
}
