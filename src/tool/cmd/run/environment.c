#include "tool/cmd/run/environment.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/env.h"
#include "tool/base/temporary.h"

#define OWN_OUTPUT "PCSHIM_PCRUN_OUTPUT"

#ifndef LIBDIR_FROM_BINDIR
#define LIBDIR_FROM_BINDIR "../lib"
#endif

void environment_forget_outer_run(const char *values[SETTING_COUNT])
{
    const char *outer = env_get(OWN_OUTPUT);
    if (outer && values[SETTING_OUTPUT] && strcmp(outer, values[SETTING_OUTPUT]) == 0)
        values[SETTING_OUTPUT] = values[SETTING_RUN] = NULL;
    values[SETTING_PLAN] = values[SETTING_WATCHER] = values[SETTING_TEMPORARY] = NULL;
}

bool environment_is_within_run(const char *id)
{
    const char *outer = env_get(setting_variable(SETTING_RUN));
    return env_get(OWN_OUTPUT) && outer && strcmp(outer, id) == 0;
}

static size_t length_of(char *const *entries)
{
    size_t length = 0;
    while (entries[length])
        length++;
    return length;
}

void environment_set(struct run *run, const char *name, const char *value)
{
    size_t kept = 0;
    for (char **entry = run->environment; *entry; entry++) {
        if (env_find((char *[]){*entry, NULL}, name))
            free(*entry);
        else
            run->environment[kept++] = *entry;
    }
    run->environment = must_resize(run->environment, kept + 2, sizeof(char *));
    if (value)
        run->environment[kept++] = must_format("%s=%s", name, value);
    run->environment[kept] = NULL;
}

static bool list_has(const char *list, const char *item)
{
    while (*list) {
        size_t length = strcspn(list, ": ");
        if (length == strlen(item) && memcmp(list, item, length) == 0)
            return true;
        list += length;
        list += strspn(list, ": ");
    }
    return false;
}

/* Adds to a colon-separated list, unless the item is there. */
static void add_to_list(struct run *run, const char *name, const char *item, bool comes_first)
{
    const char *list = env_find(run->environment, name);
    if (list && list_has(list, item))
        return;
    if (!list || !*list) {
        environment_set(run, name, item);
        return;
    }
    char *longer =
        comes_first ? must_format("%s:%s", item, list) : must_format("%s:%s", list, item);
    environment_set(run, name, longer);
    free(longer);
}

/* ASan otherwise refuses to start unless it is the first library. */
static void allow_libraries_before_asan(struct run *run)
{
    add_to_list(run, "ASAN_OPTIONS", "verify_asan_link_order=0", false);
}

/* The loader splits LD_PRELOAD at spaces and colons, expands $, and has no escape for them. */
static char *preloadable(char *path)
{
    if (!strpbrk(path, " :$"))
        return path;
    char *link = temporary_path(base_name(path), true);
    if (link && (strpbrk(link, " :$") || (symlink(path, link) != 0 && errno != EEXIST))) {
        complain("LD_PRELOAD cannot take %s; move it to a path with no space, colon or $", path);
        free(link);
        link = NULL;
    }
    free(path);
    return link;
}

/* Returns a path that LD_PRELOAD takes, to be freed; or NULL after a complaint. */
static char *find_library(const char *name)
{
    static const char *const places[] = {".", LIBDIR_FROM_BINDIR, LIBDIR_FROM_BINDIR "/pcshim"};
    char folder[PATH_MAX] = "";
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0)
        snprintf(folder, sizeof folder, "%s", program_invocation_name);
    folder[folder_length(folder)] = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *candidate = must_format("%s%s/%s", folder, places[i], name);
        char *path = realpath(candidate, NULL);
        free(candidate);
        if (path)
            return preloadable(path);
    }
    complain("cannot find %s in %s or %s" LIBDIR_FROM_BINDIR, name, folder, folder);
    return NULL;
}

bool environment_preload(struct run *run, const char *library, bool comes_first)
{
    if (comes_first && env_preloads(run->environment, "asan"))
        allow_libraries_before_asan(run);
    char *path = find_library(library);
    if (path)
        add_to_list(run, "LD_PRELOAD", path, comes_first);
    free(path);
    return path != NULL;
}

bool environment_build(struct run *run)
{
    run->environment = must_alloc(length_of(environ) + 1, sizeof(char *));
    for (size_t i = 0; environ[i]; i++)
        run->environment[i] = must_format("%s", environ[i]);

    struct text plan = text_over(must_resize(NULL, EVENT_PLAN_MAX, 1), EVENT_PLAN_MAX);
    events_write_plan(run->writer.layout.events, run->settings.events, run->settings.sysfs, &plan);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (setting != SETTING_OUTPUT && setting != SETTING_RUN)
            environment_set(run, setting_variable(setting), run->values[setting]);
    environment_set(run, setting_variable(SETTING_PLAN), plan.overflowed ? NULL : plan.data);
    free(plan.data);
    environment_set(run, setting_variable(SETTING_RUN), run->process.run);
    environment_set(run, setting_variable(SETTING_OUTPUT), run->output_setting);
    environment_set(run, OWN_OUTPUT, run->output_setting);
    if (run->report_is_temporary)
        environment_set(run, setting_variable(SETTING_TEMPORARY), "1");
    if (run->traits.uses_asan) /* the program may have its own __asan_default_options */
        allow_libraries_before_asan(run);
    return run->shim_withheld || run->target_count ||
           environment_preload(run, "libpcshim.so", false);
}
