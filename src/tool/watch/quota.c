#include "tool/watch/quota.h"

#include <stdlib.h>
#include <string.h>

#include "events/scan.h"
#include "sys/file.h"
#include "tool/base/message.h"
#include "tool/watch/proc.h"

static struct limit {
    char *folder;
    struct throttling at_start;
} * limits;
static size_t limit_count;

static const char *read_in(const char *folder, const char *name)
{
    static char text[1024];
    char *path = must_format("%s/%s", folder, name);
    long length = file_read(path, text, sizeof text);
    free(path);
    return length > 0 ? text : "";
}

/* In CPUs, or 0 for none, which is spelled "max" or -1. */
static double quota_of(const char *folder)
{
    char *rest;
    double time_us = strtod(read_in(folder, "cpu.max"), &rest), period_us = strtod(rest, NULL);
    if (!*rest) {
        time_us = strtod(read_in(folder, "cpu.cfs_quota_us"), NULL);
        period_us = time_us > 0 ? strtod(read_in(folder, "cpu.cfs_period_us"), NULL) : 0;
    }
    return period_us > 0 ? time_us / period_us : 0;
}

static struct throttling read_limit(const char *folder)
{
    struct throttling now = {.quota = quota_of(folder)};
    const char *statistics = now.quota > 0 ? read_in(folder, "cpu.stat") : "";
    number_after(statistics, "nr_periods", &now.periods);
    number_after(statistics, "nr_throttled", &now.throttled_periods);
    return now;
}

/* Walks up from the cgroup to the root. A container may have its own mounted as the root. */
static void note_limits(const char *sysfs, const char *controllers, char *path)
{
    char *end = strcmp(path, "/") == 0 ? path : path + strlen(path);
    for (; end; end = strrchr(path, '/')) {
        *end = '\0';
        char *folder = must_format("%s/fs/cgroup/%s%s", sysfs, controllers, path);
        struct throttling now = read_limit(folder);
        if (now.quota > 0)
            APPEND_TO(limits, limit_count) = (struct limit){folder, now};
        else
            free(folder);
    }
}

/* A line is ID:CONTROLLERS:PATH, and that of version 2 has no controllers. */
void quota_start(pid_t pid, const char *sysfs)
{
    char text[8192];
    file_read(proc_path(pid, "cgroup").text, text, sizeof text);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || list_has_match(controllers, "cpu")))
            note_limits(sysfs, *controllers ? "cpu" : "", line);
    }
}

struct throttling quota_finish(void)
{
    struct throttling worst = {0};
    for (const struct limit *limit = limits; limit < limits + limit_count; limit++) {
        struct throttling since = read_limit(limit->folder);
        since.periods = growth(limit->at_start.periods, since.periods);
        since.throttled_periods =
            growth(limit->at_start.throttled_periods, since.throttled_periods);
        if (!worst.periods || since.throttled_periods > worst.throttled_periods)
            worst = since;
    }
    return worst;
}
