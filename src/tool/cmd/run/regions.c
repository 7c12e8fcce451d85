/* regions.c: preloads the adapters that --regions asks for. */
#include "format/adapters.h"
#include "tool/cmd/run/environment.h"
#include "tool/cmd/run/features.h"

bool regions_prepare(struct run *run)
{
    for (unsigned kind = 0; kind < COUNT_OF(adapter_libraries) && !run->shim_withheld; kind++)
        if ((run->settings.regions & 1U << kind) &&
            !environment_preload(run, adapter_libraries[kind]))
            return false;
    return true;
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
