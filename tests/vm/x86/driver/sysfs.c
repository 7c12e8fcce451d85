/* sysfs.c: the files under /sys/bus/event_source/devices/PMU. */
#include <linux/device.h>
#include <linux/slab.h>

#include "stand_in.h"

static const char *const folders[] = {NULL, "format", "events", "caps"};

struct tree {
    const struct attribute_group *list[ARRAY_SIZE(folders) + 1];
    struct attribute_group groups[ARRAY_SIZE(folders)];
    struct attribute *attributes[ARRAY_SIZE(folders)][LINES_MAX + 2];
};

static ssize_t show_text(struct device *device, struct device_attribute *attribute, char *page)
{
    return sysfs_emit(page, "%s\n", container_of(attribute, struct sysfs_file, attribute)->text);
}

static ssize_t rdpmc_show(struct device *device, struct device_attribute *attribute, char *page)
{
    return sysfs_emit(page, "%d\n", rdpmc_allowed);
}

static ssize_t rdpmc_store(struct device *device, struct device_attribute *attribute,
                           const char *text, size_t length)
{
    return kstrtobool(text, &rdpmc_allowed) ?: length;
}

static DEVICE_ATTR_ADMIN_RW(rdpmc);

int sysfs_describe(struct core_type *type, const char *path, const char *text)
{
    int index = 0;
    while (index < type->file_count && strcmp(type->files[index].path, path))
        index++;
    if (index == LINES_MAX)
        return -E2BIG;
    type->file_count = max(type->file_count, index + 1);
    struct sysfs_file *file = &type->files[index];
    strscpy(file->path, path, sizeof file->path);
    file->attribute.attr.name = kbasename(file->path);
    file->attribute.attr.mode = 0444;
    file->attribute.show = show_text;
    return strscpy(file->text, text, sizeof file->text) < 0 ? -E2BIG : 0;
}

static bool lies_in(const struct sysfs_file *file, const char *folder)
{
    bool at_top = !strchr(file->path, '/');
    return folder ? !at_top && strstarts(file->path, folder) : at_top;
}

int sysfs_attach(struct core_type *type)
{
    struct tree *tree = kzalloc(sizeof *tree, GFP_KERNEL);
    if (!tree)
        return -ENOMEM;
    for (int i = 0; i < ARRAY_SIZE(folders); i++) {
        struct attribute **next = tree->attributes[i];
        tree->groups[i] = (struct attribute_group){.name = folders[i], .attrs = next};
        tree->list[i] = &tree->groups[i];
        if (!folders[i])
            *next++ = &dev_attr_rdpmc.attr;
        for (struct sysfs_file *file = type->files; file < type->files + type->file_count; file++)
            if (lies_in(file, folders[i]))
                *next++ = &file->attribute.attr;
    }
    type->pmu.attr_groups = tree->list;
    return 0;
}
