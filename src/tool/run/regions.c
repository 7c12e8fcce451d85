/* regions.c: preloads the adapters that --regions asks for. */
#include <stdlib.h>

#include "format/adapters.h"
#include "tool/run/environment.h"
#include "tool/run/files.h"

static bool prepare(struct run *run)
{
    if (!run->settings.regions)
        return true;
    if (run->attach_pid) {
        complain("--regions works from inside the program, so it cannot go with -p");
        return false;
    }
    for (unsigned kind = 0; kind < COUNT_OF(adapter_libraries) && !run->shim_withheld; kind++) {
        if (!(run->settings.regions & 1U << kind))
            continue;
        char *path = environment_find_library(run, adapter_libraries[kind]);
        if (!path)
            return false;
        environment_append(run, "LD_PRELOAD", path);
        free(path);
    }
    return true;
}

static void finish(struct run *run)
{
    if (!run->settings.regions || run->shim_withheld || run->copy_to || !run_prints_table(run))
        return;
    size_t count;
    files_free_list(files_find(run, scope_table[SCOPE_REGION].file_suffix, &count));
    if (count == 0)
        run_warn(run, "--regions %s found none: the program made no such call to a shared library",
                 run->values[SETTING_REGIONS]);
}

RUN_FEATURE(regions) = {.prepare = prepare, .finish = finish};
