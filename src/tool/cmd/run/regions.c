/* regions.c: preloads the adapters that --regions asks for, and follows up their hints. */
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/adapters.h"
#include "sys/env.h"
#include "sys/file.h"
#include "sys/hint.h"
#include "tool/base/clock.h"
#include "tool/base/json.h"
#include "tool/base/temporary.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"
#include "tool/profile/code_names.h"
#include "tool/read/region_names.h"

static void warn_of_papi_events(const struct run *run, const char *papi_events)
{
    static bool has_warned;
    if (has_warned || run->process.placement.rank > 0 ||
        !papi_events_differ(papi_events, &run->settings))
        return;
    has_warned = true;
    complain_unless_quiet(PAPI_EVENTS_PASSED_OVER, papi_events, "-e");
}

bool regions_prepare(struct run *run)
{
    if (!run->settings.regions || run->shim_withheld)
        return true;
    for (unsigned index = 0; index < COUNT_OF(adapter_libraries); index++) {
        unsigned kind = 1U << index;
        /* MPI's comes first, so that other MPI tools' time and calls are not the program's. */
        if (run->settings.regions & kind &&
            !environment_preload(run, adapter_libraries[index], kind == REGIONS_MPI))
            return false;
    }
    char *hints = temporary_path_for_marks();
    environment_set(run, HINTS_VARIABLE, hints);
    free(hints);
    if (run->settings.regions & REGIONS_PAPI && !run->settings.only)
        warn_of_papi_events(run, env_get(PAPI_VARIABLE));
    return true;
}

struct hints {
    struct run *run;
    const char *start;
    struct modules modules;
};

/* The file must be the one that the hint was left for: the same inode, and no newer. */
static void name_code(struct hints *hints, const char *hint, const char *file,
                      const struct stat *left)
{
    uint64_t inode;
    const char *offset = strrchr(hint, '+');
    if (!scan_unsigned(&hint, 10, &inode) || !offset)
        return;
    struct stat status;
    uint64_t left_ns = modified_unix_ns(left);
    char *code = stat(file, &status) == 0 && status.st_ino == inode
                     ? code_name_find(&hints->modules, file, strtoull(offset, NULL, 16), left_ns)
                     : NULL;
    char *recorded = must_format(OMP_PREFIX "%s", hint + 1);
    char *better = must_format(OMP_PREFIX "%s", code ? code : hint + 1);
    struct run *run = hints->run;
    if (!run->outcome.region_names)
        run->files.region_names = run->outcome.region_names = json_object();
    region_names_add(run->outcome.region_names, recorded, better);
    free(better);
    free(recorded);
    free(code);
}

static bool take_hint(const char *entry, void *context)
{
    struct hints *hints = context;
    const char *name = after_prefix(entry, base_name(hints->start));
    char *path = must_format("%s%s", hints->start, name ? name : ""), value[PATH_MAX] = "";
    struct stat status;
    if (name && readlink(path, value, sizeof value - 1) > 0 && lstat(path, &status) == 0) {
        if (strcmp(name, PAPI_VARIABLE) == 0)
            warn_of_papi_events(hints->run, value);
        else if (after_prefix(name, HINT_UNNAMED_CODE))
            name_code(hints, name + strlen(HINT_UNNAMED_CODE), value, &status);
    }
    free(path);
    return true;
}

void regions_take_hints(struct run *run)
{
    const char *start = env_find(run->environment, HINTS_VARIABLE);
    if (!run->settings.regions || run->shim_withheld || !start)
        return;
    struct hints hints = {run, start, {.request = &(struct profile_request){.quiet = true}}};
    char *folder = must_format("%.*s", folder_length(start), start);
    folder_visit(folder, take_hint, &hints);
    modules_free(&hints.modules);
    free(folder);
}

void regions_finish(const struct run *run)
{
    if (!run->settings.regions || run->shim_withheld || run->copy_to || !run_prints_report(run))
        return;
    struct files files;
    bool found = false;
    files_find(&files, &run->files.files, FILE_ROWS);
    for (size_t index = 0; index < files.count; index++)
        found |= files.list[index].role.scope == SCOPE_REGION;
    files_free(&files);
    if (!found)
        complain_unless_quiet(
            "--regions %s found none: the program made no such call to a shared library",
            run->values[SETTING_REGIONS]);
}
